# SPDX-License-Identifier: MIT
"""reuse.py FOLDER CHECK COMMAND...: runs a check of the specs, unless it has passed with the very
same inputs. Its output and its evidence are then those that FOLDER has kept."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

SPECS = Path(__file__).resolve().parent
TOOLS = ("z3", "cvc5", "java", "gcov")
VARIABLES = ("CTLPOOL_DEEP", "TLA2TOOLS")


def digest_of_inputs(command: list[str]) -> str:
    """A check reads specs/ and its command's files. A tool is known by its place and its date."""
    words = command + [os.environ.get(name, "") for name in VARIABLES]
    tools = [(tool, os.stat(tool).st_mtime_ns) for tool in map(shutil.which, TOOLS) if tool]
    digest = hashlib.sha256(repr((words, tools)).encode())
    for file in filter(os.path.isfile, [*words, *sorted(map(str, SPECS.rglob("*")))]):
        digest.update(os.fsencode(file) + hashlib.sha256(Path(file).read_bytes()).digest())
    return digest.hexdigest()


def main(folder: str, check: str, *command: str) -> int:
    if "CTLPOOL_EVIDENCE_DIR" not in os.environ:
        os.execvp(command[0], command)
    evidence = Path(os.environ["CTLPOOL_EVIDENCE_DIR"], f"{check}.json")
    kept = Path(folder, f"{check}.{digest_of_inputs(list(command))}.json")
    if kept.exists():
        output, entry = json.loads(kept.read_text())
        print(f"{output}Reused: it has passed before, with the same inputs.")
        evidence.write_text(json.dumps(entry | {"reused": True}))
        return 0
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(run.stdout, end="")
    if run.returncode == 0 and evidence.exists():
        kept.parent.mkdir(exist_ok=True)
        partial = kept.with_suffix(".partial")
        partial.write_text(json.dumps([run.stdout, json.loads(evidence.read_text())]))
        partial.replace(kept)
    return run.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
