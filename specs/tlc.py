# SPDX-License-Identifier: MIT
"""Runs TLC on the TLA+ modules, and keeps the record of what it found.

TLA2TOOLS gives TLC's class path. Comparing the C++ twin with the record needs no TLC.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from evidence import Failed, Fields, Skipped, run_check

SPECS = Path(__file__).resolve().parent
RECORD = SPECS / "tlc-record.json"
CONFIGS = sorted((SPECS / "configs").glob("*.cfg"))
RERECORD = "run `python3 specs/tlc.py record` with TLA2TOOLS set"


def hashes() -> dict[str, str]:
    files = sorted(SPECS.glob("*.tla")) + CONFIGS
    return {
        str(file.relative_to(SPECS)): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
    }


def find(pattern: str, output: str) -> str:
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        print(output)
        errors = re.findall(r"^Error: (.*)$", output, re.MULTILINE)
        raise Failed(errors[0] if errors else f"the output lacks /{pattern}/")
    return match.group(1)


def run_tlc(config: Path) -> tuple[str, Fields]:
    """TLC's version, and either its count of distinct states or the violation that is expected."""
    class_path = os.environ.get("TLA2TOOLS")
    if not class_path:
        raise Skipped("TLA2TOOLS is not set")
    with tempfile.TemporaryDirectory() as scratch:
        command = ["java", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={scratch}", "-cp", class_path]
        command += ["tlc2.TLC", "-workers", "1", "-lncheck", "final", "-metadir", scratch]
        command += ["-teSpecOutDir", scratch, "-config", str(config), str(SPECS / "Pool.tla")]
        tlc = subprocess.run(command, text=True, capture_output=True)
    output = tlc.stdout + tlc.stderr
    version = find(r"^TLC2 Version (.*)$", output)
    if re.search(r"^\s*JdkRule = TRUE", config.read_text(), re.MULTILINE):
        broken = find(r"^Error: Invariant (NoStranding) is violated", output)
        steps = len(re.findall(r"^State \d+:", output, re.MULTILINE)) - 1
        return version, {"broken": broken, "steps": steps}
    find(r"^(Model checking completed. No error has been found)", output)
    states = find(r"^\d+ states generated, (\d+) distinct states found, 0 states left", output)
    return version, {"states": int(states)}


def record() -> None:
    runs = {config.stem: run_tlc(config) for config in CONFIGS}
    contents = {
        "tlc": runs[CONFIGS[0].stem][0],
        "sha256": hashes(),
        "results": {name: result for name, (_, result) in runs.items()},
    }
    RECORD.write_text(json.dumps(contents, indent=2) + "\n")


def require_recorded(name: str, result: Fields, who: str) -> None:
    recorded = json.loads(RECORD.read_text())["results"].get(name)
    if result != recorded:
        raise Failed(f"{name}: {who} found {result}, but the record says {recorded}")


def check_with_tlc(name: str) -> Fields:
    config = SPECS / "configs" / f"{name}.cfg"
    version, result = run_tlc(config)
    require_recorded(name, result, "TLC")
    shuts_down = '"shutdown' in config.read_text()
    counts = {key: value for key, value in result.items() if key != "broken"}
    found = ", found the stranding that the JDK's rule allows" if "broken" in result else ""
    return {
        "bounds": {"configuration": name},
        "counts": counts,
        # What TLC adds to the twin's check of the same states: liveness and refinement.
        "promises": ["NoStranding"] + (["Terminates", "StateRises"] if shuts_down else []),
        "note": f"TLC {version}{found}",
    }


def check_record(explorer: str) -> Fields:
    recorded = json.loads(RECORD.read_text())
    changed = {name for name, _ in hashes().items() ^ recorded["sha256"].items()}
    if changed:
        raise Failed(f"changed since TLC ran: {', '.join(sorted(changed))}; {RERECORD}")
    modules = "".join(module.read_text() for module in SPECS.glob("*.tla"))
    actions = subprocess.run([explorer, "--actions"], text=True, capture_output=True).stdout.split()
    missing = set(actions) - set(re.findall(r"^(\w+)\(t\b", modules, re.MULTILINE))
    if missing or not actions:
        raise Failed(f"the modules do not define the twin's actions {sorted(missing)}")
    states = 0
    for config in CONFIGS:
        twin = subprocess.run([explorer, "--count", str(config)], text=True, capture_output=True)
        result = json.loads(find(r"^({.*})$", twin.stdout + twin.stderr))
        require_recorded(config.stem, result, "the C++ twin")
        states += result.get("states", 0)
    return {
        "bounds": {"configurations": len(CONFIGS)},
        "counts": {"states": states, "actions": len(set(actions))},
        "note": f"the twin's counts equal those recorded from TLC {recorded['tlc']}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("record", help="run TLC on every configuration and rewrite the record")
    check = commands.add_parser("check", help="run TLC on one configuration")
    check.add_argument("name", choices=[config.stem for config in CONFIGS])
    commands.add_parser("compare", help="compare the twin with the record").add_argument("explorer")
    arguments = parser.parse_args()

    if arguments.command == "compare":
        run_check("spec", "tlc_record", [], lambda: check_record(arguments.explorer))
    if arguments.command == "check":
        run_check("spec", f"tlc_{arguments.name}", [], lambda: check_with_tlc(arguments.name))
    try:
        record()
    except (Failed, Skipped, OSError) as error:
        raise SystemExit(f"nothing was recorded: {error}") from error


if __name__ == "__main__":
    main()
