# SPDX-License-Identifier: MIT
"""Runs the conformance scenarios on a pool, each under the model checker with a budget of its own.
It exits with 0 if it found no bug, 1 if it found one, and 2 if it could not check."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from building import ROOT, Builder
from checking import Command, exit_with, status_of, write_documents
from compiler import Problem

KIT = ROOT / "proptests/conformance"
VERDICTS = ("passed", "failed", "could not be checked", "skipped")  # by exit status


class Scenario(NamedTuple):
    name: str
    promise: str
    lacks: str  # the features that it needs, if the adapter lacks any


def chosen_scenarios(program: Path, names: list[str]) -> list[Scenario]:
    defaults = {name: value for name, value in os.environ.items() if "CTLPOOL_" not in name}
    listing = subprocess.run([program], env=defaults, capture_output=True, text=True)
    if listing.returncode != 0:
        raise Problem(f"the adapter cannot say what it supports:\n{listing.stderr}")
    scenarios = [Scenario(*line.split("\t")[1:]) for line in listing.stdout.splitlines()
                 if line.startswith("scenario\t")]
    for name in names:
        if not any(name in scenario[:2] for scenario in scenarios):
            raise Problem(f"'{name}' is no source file, promise or scenario")
    return [scenario for scenario in scenarios if not names or set(names) & set(scenario[:2])]


def print_verdicts(tallies: dict[str, Counter[str]]) -> None:
    print(f"\n{'Promise':20} {'Verdict':12} Scenarios")
    for promise, tally in tallies.items():
        checked = tally["passed"] and not tally["could not be checked"]
        verdict = "FAIL" if tally["failed"] else "pass" if checked else "not checked"
        counts = ", ".join(f"{tally[word]} {word}" for word in VERDICTS if tally[word])
        print(f"{promise:20} {verdict:12} {counts}")


def review(command: Command, scratch: Path) -> int:
    words: list[str] = command.options.words
    sources = [Path(word) for word in words if Path(word).suffix]
    if not sources:
        raise Problem("name the adapter's source file")
    program = scratch / "review"
    Builder(command.cache, [*command.flags, f"-I{KIT}"]).build(
        [*sources, KIT / "kit/scenarios.cpp", ROOT / "models/check/review_main.cpp"], program)
    scenarios = chosen_scenarios(program, [word for word in words if not Path(word).suffix])
    if command.given("--replay"):
        if len(scenarios) != 1:
            raise Problem("--replay needs the name of one scenario")
        program = Path(shutil.move(program, command.cache.absolute() / "review"))

    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    reservations: dict[str, None] = {}
    for name, promise, lacks in scenarios:
        if lacks:
            print(f"skipped {name}: needs {lacks}", flush=True)
            tallies[promise]["skipped"] += 1
            continue
        environment = command.environment(name, [*map(str, sources), name], scratch)
        run = subprocess.run([program, name], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                             env=environment | {"CTLPOOL_CHECK_PROMISES": promise})
        output = run.stdout.decode(errors="replace")
        if run.returncode == 0:  # every pass has much the same reservations
            output, _, rest = output[output.rindex(f"pass {name}: "):].partition("\n")
            reservations |= dict.fromkeys(map(str.strip, rest.splitlines()))
        print(output, flush=True)
        result = scratch / f"check.{name}.json"
        tallies[promise][VERDICTS[status_of(run, result)]] += 1
        if not result.exists():
            return 2  # a bad option, which the runtime has named
    print("", *reservations, sep="\n")
    print_verdicts(tallies)
    total = sum(tallies.values(), Counter[str]())
    if total.total() == total["skipped"]:
        raise Problem("the adapter supports none of these scenarios")
    if command.options.evidence:
        write_documents(scratch, command.options.evidence, sources)
    return 1 if total["failed"] else 2 if total["could not be checked"] else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False,
        usage="%(prog)s [OPTIONS] ADAPTER.cpp... [PROMISE|SCENARIO...] [-- COMPILER FLAGS]")
    parser.add_argument("words", metavar="ADAPTER.cpp", nargs="+")
    parser.set_defaults(**{"--seconds": "3"})
    command = Command(parser)
    with tempfile.TemporaryDirectory(prefix="ctlpool-review-") as scratch:
        return review(command, Path(scratch))


if __name__ == "__main__":
    exit_with(main)
