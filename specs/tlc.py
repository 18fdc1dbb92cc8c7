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
from faults import LIVENESS, Fault
from subjects import SPECS, SUBJECTS, Subject

NO_ERROR = "Model checking completed. No error has been found"


def hashes(spec: Subject) -> dict[str, str]:
    configs = {*spec.configs, *(spec.config(fault.config) for fault in spec.faults.values())}
    files = {str(file.relative_to(spec.folder)): file for file in [*spec.modules, *sorted(configs)]}
    files[spec.faults_file] = SPECS / spec.faults_file
    return {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in files.items()}


def find(pattern: str, output: str) -> str:
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        print(output)
        errors = re.findall(r"^Error: (.*)$", output, re.MULTILINE)
        raise Failed(errors[0] if errors else f"the output lacks /{pattern}/")
    return match.group(1)


@contextmanager
def copy_of_modules(spec: Subject) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        for module in spec.modules:
            shutil.copy(module, scratch)
        yield Path(scratch)


def run_tlc(spec: Subject, folder: Path, config: Path, *options: str) -> str:
    class_path = os.environ.get("TLA2TOOLS")
    if not class_path:
        raise Skipped("TLA2TOOLS is not set")
    command = ["java", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={folder}", "-cp", class_path]
    command += ["tlc2.TLC", "-workers", "1", "-lncheck", "final", "-metadir", str(folder / "meta")]
    command += ["-teSpecOutDir", str(folder), *options, "-config", str(config)]
    command += [str(folder / f"{spec.root}.tla")]
    tlc = subprocess.run(command, text=True, capture_output=True)
    return tlc.stdout + tlc.stderr


def steps_in(output: str) -> int:
    return len(re.findall(r"^State \d+:", output, re.MULTILINE)) - 1


def explore(spec: Subject, config: Path) -> tuple[str, Fields, graph.Graph | None]:
    """TLC's version, and its graph. Or the stranding that it found, which JdkRule must give."""
    with copy_of_modules(spec) as folder:
        (folder / "graph_liveness.dot").symlink_to(os.devnull)  # five times the size, and unused
        output = run_tlc(spec, folder, config,
                         "-dump", "dot,actionlabels", str(folder / "graph.dot"))
        version = find(r"^TLC2 Version (.*)$", output)
        if "Error: Invariant NoStranding is violated" in output:
            return version, {"broken": "NoStranding", "steps": steps_in(output)}, None
        find(f"^({NO_ERROR})", output)
        found = graph.from_tlc(folder / "graph.dot")
    result = found.summary()
    find(rf"^\d+ states generated, ({result['states']}) distinct states found, 0 states", output)
    return version, result, found


def violate(spec: Subject, fault: Fault, formula: str) -> str:
    """TLC's output when it checks only that formula, and finds that the fault violates it."""
    with copy_of_modules(spec) as folder:
        module = folder / f"{fault.module}.tla"
        if module.read_text().count(fault.right) != 1:
            raise Failed(f"{spec.faults_file} needs `{fault.right}` exactly once in {module.name}")
        module.write_text(module.read_text().replace(fault.right, fault.wrong))
        constants = spec.config(fault.config).read_text().partition("\nSPECIFICATION")[0]
        keyword = "PROPERTY" if formula in spec.temporal else "INVARIANT"
        config = folder / "fault.cfg"
        config.write_text(
            f"{constants}\nSPECIFICATION Spec\n{keyword} {formula}\nCHECK_DEADLOCK FALSE\n")
        output = run_tlc(spec, folder, config)
    if NO_ERROR in output:
        raise Failed(f"{formula} holds even with `{fault.wrong}` in place of `{fault.right}`")
    kind = "Temporal" if formula in LIVENESS else "(?:Invariant|Action property)"
    find(f"^Error: ({kind} .* violated)", output)
    return output


def show_failing(spec: Subject, fault: Fault) -> Fields:
    outputs = [violate(spec, fault, formula) for formula in fault.formulas]
    steps = {} if fault.formulas[0] in LIVENESS else {"steps": steps_in(outputs[0])}
    return {"broken": fault.promise, **steps}


def record(spec: Subject) -> None:
    read = hashes(spec)  # first, so that a file edited while TLC runs leaves the record stale
    faults = {name: show_failing(spec, fault) for name, fault in spec.faults.items()}
    results = {}
    for config in spec.configs:
        version, results[config.stem], _ = explore(spec, config)
        print(config.stem, results[config.stem], flush=True)
    contents = {"tlc": version, "sha256": read, "results": results, "faults": faults}
    spec.record.write_text(json.dumps(contents, indent=2) + "\n")


def current_record(spec: Subject) -> Fields:
    recorded: Fields = json.loads(spec.record.read_text())
    changed = {name for name, _ in hashes(spec).items() ^ recorded["sha256"].items()}
    if changed:
        raise Failed(f"changed since TLC ran: {', '.join(sorted(changed))}; run "
                     f"`python3 specs/tlc.py --spec {spec.name} record` with TLA2TOOLS set")
    return recorded


def require_recorded(spec: Subject, part: str, name: str, result: Fields, who: str) -> None:
    recorded = current_record(spec)[part].get(name)
    if result != recorded:
        raise Failed(f"{name}: {who} found {result}, but the record says {recorded}")


def check_with_tlc(spec: Subject, name: str, explorer: str | None) -> Fields:
    config = spec.config(name)
    version, result, found = explore(spec, config)
    if explorer and found:
        twin = graph.from_twin(spec.command(explorer), config)
        if twin.summary() != result:
            raise Failed(graph.first_difference(found, twin))
    require_recorded(spec, "results", name, result, "TLC")
    # TLC's own word on liveness and refinement.
    promises = ["NoStranding"] if "NoStrandingEver" in spec.formulas else []
    if found and any(step[-1] == "Terminate" for step in found.steps):
        promises += ["Terminates", "StateRises"]
    stranding = "" if found else ", found the stranding that the JDK's rule allows"
    return {
        "bounds": {"configuration": name},
        "counts": {key: value for key, value in result.items() if isinstance(value, int)},
        "promises": promises,
        "note": f"TLC {version}{stranding}",
    }


def check_faults_with_tlc(spec: Subject) -> Fields:
    for name, fault in spec.faults.items():
        require_recorded(spec, "faults", name, show_failing(spec, fault), "TLC")
    return {"counts": {"faults": len(spec.faults), "formulas": len(spec.formulas)}}


def ask(explorer: list[str], *arguments: str | Path) -> Fields:
    answer: Fields = json.loads(output_of(*explorer, *arguments))
    return answer


def check_faults(spec: Subject, explorer: list[str]) -> Fields:
    for name, fault in spec.faults.items():
        result = ask(explorer, "--count", spec.config(fault.config), name)
        require_recorded(spec, "faults", name, result, "the C++ twin")
    promises = {fault.promise for fault in spec.faults.values()}
    return {"counts": {"faults": len(spec.faults), "promises": len(promises)},
            "note": "each fault breaks its promise in the twin, in as many steps as it did in TLC"}


def check_record(spec: Subject, explorer: list[str]) -> Fields:
    recorded = current_record(spec)
    counts = {"states": 0, "transitions": 0}
    taken: set[str] = set()
    for config in spec.configs:
        file = ask(explorer, "--read", config)
        if file["constants"].get("JdkRule") == "TRUE":
            result = ask(explorer, "--count", config)
        elif odd := set(file["checks"]) ^ (spec.formulas | spec.premises):
            raise Failed(f"{config.name} must list its premises and just the formulas that "
                         f"{spec.faults_file} shows failing, but differs in "
                         + ", ".join(sorted(odd)))
        else:
            twin = graph.from_twin(explorer, config)
            taken |= {step[-1] for step in twin.steps}
            result = twin.summary()
        require_recorded(spec, "results", config.stem, result, "the C++ twin")
        counts = {key: count + result.get(key, 0) for key, count in counts.items()}
    if untaken := set(output_of(*explorer, "--actions").split()) - taken:
        raise Failed(f"no configuration of TLC's takes {', '.join(sorted(untaken))}")
    return {
        "bounds": {"configurations": len(spec.configs)},
        "counts": counts | {"actions": len(taken)},
        "note": f"the twin's state graphs equal those recorded from TLC {recorded['tlc']}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", choices=SUBJECTS, default="pool", help="the pool's unless given")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("record", help="run TLC on everything and rewrite the record")
    check = commands.add_parser("check", help="run TLC on one configuration")
    check.add_argument("name")
    check.add_argument("explorer", nargs="?", help="to show where the twin first differs")
    commands.add_parser("check-faults", help="run TLC with each fault")
    for name, what in (("compare", "graphs"), ("compare-faults", "faults")):
        compare = commands.add_parser(name, help=f"compare the twin's {what} with the record")
        compare.add_argument("explorer")
    arguments = parser.parse_args()
    spec = SUBJECTS[arguments.spec]

    if arguments.command == "compare":
        run_check("spec", spec.check_name("tlc_record"), [],
                  lambda: check_record(spec, spec.command(arguments.explorer)))
    if arguments.command == "compare-faults":
        run_check("spec", spec.check_name("faults"), [],
                  lambda: check_faults(spec, spec.command(arguments.explorer)))
    if arguments.command == "check-faults":
        run_check("spec", spec.check_name("tlc_faults"), [], lambda: check_faults_with_tlc(spec))
    if arguments.command == "check":
        if arguments.name not in (names := [config.stem for config in spec.configs]):
            parser.error(f"no configuration is named {arguments.name}; try {', '.join(names)}")
        run_check("spec", f"tlc_{arguments.name}", [],
                  lambda: check_with_tlc(spec, arguments.name, arguments.explorer))
    try:
        record(spec)
    except (Failed, Skipped, OSError) as error:
        raise SystemExit(f"nothing was recorded: {error}") from error


if __name__ == "__main__":
    main()
