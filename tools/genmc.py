# SPDX-License-Identifier: MIT
"""Runs the checks of models/weak/ under GenMC, and keeps the record of what it read and found.

GENMC names the program. Comparing a kernel with the record needs no GenMC.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import OWN_KERNEL
from reports.entries import Check, conclude
from toml_files import read_toml

CHECKS = OWN_KERNEL.parent / "models/weak"
RECORD = CHECKS / "genmc-record.json"
# Optimised, so that each memory order is a constant. GenMC then crashes on a memset of mixed
# fields, and on the names of variables in full debug information.
COMPILE = ("clang++", "-std=c++20", "-O1", "-gline-tables-only", "-fno-builtin-memset",
           "-fno-builtin-memcpy", "-fno-exceptions", "-fno-rtti", "-S", "-emit-llvm")
VERIFY = ("--rc11", "--disable-mm-detector", "--disable-estimation", "--input-from-bitcode-file")
FOUND_AN_ERROR = 42  # GenMC's exit code
VIOLATIONS = ("Safety violation", "Non-atomic race")
TIME_LIMIT = 300


class Failed(Exception):
    """A check does not hold, or GenMC gave no answer."""


def call(*command: str | Path) -> tuple[int, str]:
    try:
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                errors="replace", timeout=TIME_LIMIT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(str(error)) from error
    return result.returncode, result.stdout


def explore(genmc: str, kernel: Path, check: str, weakened: str) -> tuple[int | str, set[str]]:
    """The number of executions, or the kind of violation; and the kernel's files that were read."""
    [source] = (file for file in CHECKS.glob("*.cpp") if f"void {check}()" in file.read_text())
    file, _, function = weakened.partition(" ")
    weakening = [f'-DWEAKENED_FILE="{file}"', f'-DWEAKENED_FUNCTION="{function}"']
    with tempfile.TemporaryDirectory() as scratch:
        unit, code = Path(scratch, "main.cpp"), Path(scratch, "main.ll")
        unit.write_text(f"#include <{source.name}>\nint main() {{ ctlpool::weak::{check}(); }}\n")
        status, output = call(*COMPILE, *(weakening if weakened else []), "-H", f"-I{kernel}",
                              f"-I{CHECKS}", unit, "-o", code)
        if status != 0:
            raise Failed(f"{check} does not compile:\n" + re.sub(r"(?m)^\.+ .*\n", "", output))
        read = {Path(os.path.abspath(name)) for name in re.findall(r"(?m)^\.+ (.*)$", output)}
        status, output = call(genmc, *VERIFY, code)
    names = {path.relative_to(kernel).as_posix() for path in read if path.is_relative_to(kernel)}
    executions = re.search(r"(?m)^Number of complete executions explored: ([1-9]\d*)", output)
    error = re.search(r"(?m)^Error: (.*)!", output)
    if status == 0 and executions and "No errors were detected" in output:
        return int(executions[1]), names
    if status == FOUND_AN_ERROR and error and error[1] in VIOLATIONS and weakened:
        return error[1], names
    raise Failed(f"{check} {weakened}: GenMC exited with {status}:\n{output}")


def hashes(kernel: Path, headers: Iterable[str]) -> dict[str, str]:
    files = {name: kernel / name for name in headers}
    files |= {file.name: file for file in [*CHECKS.glob("*.[ch]pp"), CHECKS / "checks.toml"]}
    return {name: hashlib.sha256(file.read_bytes()).hexdigest()
            for name, file in sorted(files.items()) if file.exists()}


def run_all(genmc: str, kernel: Path) -> Check:
    checks = read_toml(CHECKS / "checks.toml")
    jobs = [(check, weakened) for check in checks for weakened in ["", *checks[check]["needs"]]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda job: explore(genmc, kernel, *job), jobs))
    results: Check = {check: {"weakened": {}} for check in checks}
    for (check, weakened), (outcome, _) in zip(jobs, outcomes):
        if not weakened:
            results[check]["executions"] = outcome
        elif outcome in VIOLATIONS:
            results[check]["weakened"][weakened] = outcome
        else:
            raise Failed(f"{check} still passes with {weakened} weakened")
    version = re.findall(r"GenMC v\S+", call(genmc, "--version")[1])
    return {"genmc": version[0] if version else "GenMC", "results": results,
            "sha256": hashes(kernel, {name for _, names in outcomes for name in names})}


def as_evidence(found: Check, note: str) -> Check:
    results = found["results"].values()
    return {"verdict": "pass", "note": note, "bounds": {"memory model": "RC11", "threads": 3},
            "counts": {"checks": len(results),
                       "executions": sum(result["executions"] for result in results),
                       "weakenings caught": sum(len(result["weakened"]) for result in results)}}


def compare(kernel: Path) -> Check:
    found = json.loads(RECORD.read_text())
    now = hashes(kernel, (name for name in found["sha256"] if name.startswith("ctlpool/")))
    if changed := sorted({name for name, _ in now.items() ^ found["sha256"].items()}):
        more = f" and {len(changed) - 3} more" if changed[3:] else ""
        return {"verdict": "skipped",
                "note": f"GenMC's record is older than {', '.join(changed[:3])}{more}"}
    return as_evidence(found, f"recorded from {found['genmc']}, which read these very headers")


def check(kernel: Path) -> Check:
    if not (genmc := os.environ.get("GENMC")):
        return {"verdict": "skipped", "note": "GENMC is not set"}
    try:
        found = run_all(genmc, kernel)
    except Failed as failure:
        return {"verdict": "fail", "note": str(failure)}
    return as_evidence(found, found["genmc"])


def record(kernel: Path) -> None:
    try:
        if not (genmc := os.environ.get("GENMC")):
            raise Failed("GENMC is not set")
        RECORD.write_text(json.dumps(run_all(genmc, kernel), indent=2) + "\n")
    except Failed as failure:
        sys.exit(f"nothing was recorded: {failure}")
    print(compare(kernel)["counts"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("record", "check", "compare"))
    parser.add_argument("kernel", nargs="?", type=Path, default=OWN_KERNEL,
                        help="the folder that holds ctlpool/")
    arguments = parser.parse_args()
    kernel = arguments.kernel.resolve()
    if arguments.command == "check":
        conclude("weak.genmc", check(kernel))
    if arguments.command == "compare":
        conclude("weak.record", compare(kernel))
    record(kernel)


if __name__ == "__main__":
    main()
