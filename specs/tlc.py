# SPDX-License-Identifier: MIT
"""Runs TLC on the TLA+ modules, and keeps the record of what it found.

TLA2TOOLS gives TLC's class path. Comparing the C++ twin with the record needs no TLC.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import graph
from evidence import Failed, Fields, Skipped, output_of, run_check
from faults import FAULTS, FORMULAS, LIVENESS, TEMPORAL, Fault

SPECS = Path(__file__).resolve().parent
RECORD = SPECS / "tlc-record.json"
MODULES = sorted(SPECS.glob("*.tla"))
CONFIGS = sorted((SPECS / "configs").glob("*.cfg"))
RERECORD = "run `python3 specs/tlc.py record` with TLA2TOOLS set"
NO_ERROR = "Model checking completed. No error has been found"


def config_named(name: str) -> Path:
    return SPECS / "configs" / f"{name}.cfg"


def hashes() -> dict[str, str]:
    of_faults = {config_named(fault.config) for fault in FAULTS.values()}
    return {
        str(file.relative_to(SPECS)): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in [*MODULES, *sorted({*CONFIGS, *of_faults}), SPECS / "faults.py"]
    }


def find(pattern: str, output: str) -> str:
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        print(output)
        errors = re.findall(r"^Error: (.*)$", output, re.MULTILINE)
        raise Failed(errors[0] if errors else f"the output lacks /{pattern}/")
    return match.group(1)


@contextmanager
def copy_of_modules() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        for module in MODULES:
            shutil.copy(module, scratch)
        yield Path(scratch)


def run_tlc(folder: Path, config: Path, *options: str) -> str:
    class_path = os.environ.get("TLA2TOOLS")
    if not class_path:
        raise Skipped("TLA2TOOLS is not set")
    command = ["java", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={folder}", "-cp", class_path]
    command += ["tlc2.TLC", "-workers", "1", "-lncheck", "final", "-metadir", str(folder / "meta")]
    command += ["-teSpecOutDir", str(folder), *options, "-config", str(config)]
    tlc = subprocess.run([*command, str(folder / "Pool.tla")], text=True, capture_output=True)
    return tlc.stdout + tlc.stderr


def steps_in(output: str) -> int:
    return len(re.findall(r"^State \d+:", output, re.MULTILINE)) - 1


def explore(config: Path) -> tuple[str, Fields, graph.Graph | None]:
    """TLC's version, and its graph. Or the stranding that it found, which JdkRule must give."""
    with copy_of_modules() as folder:
        (folder / "graph_liveness.dot").symlink_to(os.devnull)  # five times the size, and unused
        output = run_tlc(folder, config, "-dump", "dot,actionlabels", str(folder / "graph.dot"))
        version = find(r"^TLC2 Version (.*)$", output)
        if "Error: Invariant NoStranding is violated" in output:
            return version, {"broken": "NoStranding", "steps": steps_in(output)}, None
        find(f"^({NO_ERROR})", output)
        found = graph.from_tlc(folder / "graph.dot")
    result = found.summary()
    find(rf"^\d+ states generated, ({result['states']}) distinct states found, 0 states", output)
    return version, result, found


def violate(fault: Fault, formula: str) -> str:
    """TLC's output when it checks only that formula, and finds that the fault violates it."""
    with copy_of_modules() as folder:
        module = folder / f"{fault.module}.tla"
        if module.read_text().count(fault.right) != 1:
            raise Failed(f"faults.py needs `{fault.right}` exactly once in {module.name}")
        module.write_text(module.read_text().replace(fault.right, fault.wrong))
        constants = config_named(fault.config).read_text().partition("\nSPECIFICATION")[0]
        keyword = "PROPERTY" if formula in TEMPORAL else "INVARIANT"
        config = folder / "fault.cfg"
        config.write_text(
            f"{constants}\nSPECIFICATION Spec\n{keyword} {formula}\nCHECK_DEADLOCK FALSE\n")
        output = run_tlc(folder, config)
    if NO_ERROR in output:
        raise Failed(f"{formula} holds even with `{fault.wrong}` in place of `{fault.right}`")
    kind = "Temporal" if formula in LIVENESS else "(?:Invariant|Action property)"
    find(f"^Error: ({kind} .* violated)", output)
    return output


def show_failing(fault: Fault) -> Fields:
    outputs = [violate(fault, formula) for formula in fault.formulas]
    return {"broken": fault.promise, "steps": steps_in(outputs[0])}


def record() -> None:
    read = hashes()  # first, so that a file edited while TLC runs leaves the record stale
    faults = {name: show_failing(fault) for name, fault in FAULTS.items()}
    results = {}
    for config in CONFIGS:
        version, results[config.stem], _ = explore(config)
        print(config.stem, results[config.stem], flush=True)
    contents = {"tlc": version, "sha256": read, "results": results, "faults": faults}
    RECORD.write_text(json.dumps(contents, indent=2) + "\n")


def current_record() -> Fields:
    recorded: Fields = json.loads(RECORD.read_text())
    changed = {name for name, _ in hashes().items() ^ recorded["sha256"].items()}
    if changed:
        raise Failed(f"changed since TLC ran: {', '.join(sorted(changed))}; {RERECORD}")
    return recorded


def require_recorded(part: str, name: str, result: Fields, who: str) -> None:
    recorded = current_record()[part].get(name)
    if result != recorded:
        raise Failed(f"{name}: {who} found {result}, but the record says {recorded}")


def check_with_tlc(name: str, explorer: str | None) -> Fields:
    config = config_named(name)
    version, result, found = explore(config)
    if explorer and found and (twin := graph.from_twin(explorer, config)).summary() != result:
        raise Failed(graph.first_difference(found, twin))
    require_recorded("results", name, result, "TLC")
    shuts_down = found and any(step[-1] == "Terminate" for step in found.steps)
    stranding = "" if found else ", found the stranding that the JDK's rule allows"
    return {
        "bounds": {"configuration": name},
        "counts": {key: value for key, value in result.items() if isinstance(value, int)},
        # What TLC adds to the twin's check of the same states: liveness and refinement.
        "promises": ["NoStranding"] + (["Terminates", "StateRises"] if shuts_down else []),
        "note": f"TLC {version}{stranding}",
    }


def check_faults_with_tlc() -> Fields:
    for name, fault in FAULTS.items():
        require_recorded("faults", name, show_failing(fault), "TLC")
    return {"counts": {"faults": len(FAULTS), "formulas": len(FORMULAS)}}


def ask(explorer: str, *arguments: str | Path) -> Fields:
    answer: Fields = json.loads(output_of(explorer, *arguments))
    return answer


def check_faults(explorer: str) -> Fields:
    for name, fault in FAULTS.items():
        result = ask(explorer, "--count", config_named(fault.config), name)
        require_recorded("faults", name, result, "the C++ twin")
    promises = {fault.promise for fault in FAULTS.values()}
    return {"counts": {"faults": len(FAULTS), "promises": len(promises)},
            "note": "each fault breaks its promise in the twin, in as many steps as it did in TLC"}


def check_record(explorer: str) -> Fields:
    recorded = current_record()
    counts = {"states": 0, "transitions": 0}
    taken: set[str] = set()
    for config in CONFIGS:
        file = ask(explorer, "--read", config)
        if file["constants"]["JdkRule"] == "TRUE":
            result = ask(explorer, "--count", config)
        elif odd := set(file["checks"]) ^ (FORMULAS | {"FairToAll"}):
            raise Failed(f"{config.name} must list FairToAll and just the formulas that faults.py "
                         f"shows failing, but differs in {', '.join(sorted(odd))}")
        else:
            twin = graph.from_twin(explorer, config)
            taken |= {step[-1] for step in twin.steps}
            result = twin.summary()
        require_recorded("results", config.stem, result, "the C++ twin")
        counts = {key: count + result.get(key, 0) for key, count in counts.items()}
    if untaken := set(output_of(explorer, "--actions").split()) - taken:
        raise Failed(f"no configuration of TLC's takes {', '.join(sorted(untaken))}")
    return {
        "bounds": {"configurations": len(CONFIGS)},
        "counts": counts | {"actions": len(taken)},
        "note": f"the twin's state graphs equal those recorded from TLC {recorded['tlc']}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("record", help="run TLC on everything and rewrite the record")
    check = commands.add_parser("check", help="run TLC on one configuration")
    check.add_argument("name", choices=[config.stem for config in CONFIGS])
    check.add_argument("explorer", nargs="?", help="to show where the twin first differs")
    commands.add_parser("check-faults", help="run TLC with each fault")
    for name, what in (("compare", "graphs"), ("compare-faults", "faults")):
        compare = commands.add_parser(name, help=f"compare the twin's {what} with the record")
        compare.add_argument("explorer")
    arguments = parser.parse_args()

    if arguments.command == "compare":
        run_check("spec", "tlc_record", [], lambda: check_record(arguments.explorer))
    if arguments.command == "compare-faults":
        run_check("spec", "faults", [], lambda: check_faults(arguments.explorer))
    if arguments.command == "check-faults":
        run_check("spec", "tlc_faults", [], check_faults_with_tlc)
    if arguments.command == "check":
        run_check("spec", f"tlc_{arguments.name}", [],
                  lambda: check_with_tlc(arguments.name, arguments.explorer))
    try:
        record()
    except (Failed, Skipped, OSError) as error:
        raise SystemExit(f"nothing was recorded: {error}") from error


if __name__ == "__main__":
    main()
