# SPDX-License-Identifier: MIT
"""Plants known mistakes in a copy of the kernel, and requires that the models catch them."""

import argparse
import os
import sys
from pathlib import Path

import catalogue
from catalogue import Mutant, Problem
from catalogue_judging import judge
from catalogue_places import locate, one_line, plant_all
from catalogue_programs import ROOT, Toolchain, all_races
from reports.entries import write_entry


def list_mutants(mutants: dict[str, Mutant], arguments: argparse.Namespace) -> bool:
    all_apply = True
    for mutant in mutants.values():
        try:
            where = ", ".join(f"{place.edit.file}:{place.line}"
                              for place in locate(mutant, arguments.kernel))
        except Problem as problem:
            where, all_apply = f"STALE. {problem}", False
        outcome = "survives" if mutant.survives else f"breaks {mutant.promise} in"
        print(f"{mutant.name} {outcome} {mutant.check}\n"
              f"    {one_line(mutant.mistake)}\n    {where}")
    return all_apply


def name_tests(mutants: dict[str, Mutant], _: argparse.Namespace) -> bool:
    print(";".join(f"{'selftest.survivor' if mutant.survives else 'mutant'}.{name} "
                   f"{'switched_tests' if mutant.test else 'switched_models'}"
                   for name, mutant in mutants.items()))
    return True


def build(mutants: dict[str, Mutant], arguments: argparse.Namespace) -> bool:
    toolchain = Toolchain.read(arguments.toolchain)
    copy = arguments.program.parent / "kernel"
    plant_all(mutants.values(), toolchain.kernel, copy)
    toolchain.build(arguments.program, copy, all_races())
    return True


def check(mutants: dict[str, Mutant], arguments: argparse.Namespace) -> bool:
    if arguments.name not in mutants:
        raise Problem(f"No mutant is named '{arguments.name}'.")
    mutant = mutants[arguments.name]
    is_deep = os.environ.get("CTLPOOL_DEEP") == "1"
    entry = judge(mutant, Toolchain.read(arguments.toolchain), arguments.program, alone=is_deep)
    if not mutant.survives:  # in the evidence, a mutant that passes is one that was caught
        write_entry(entry)
    return bool(entry["verdict"] == "pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("list", help="describe each mutant; fail if one does not apply")
    command.add_argument("--kernel", type=Path, default=ROOT / "kernel",
                         help="the folder that holds ctlpool/")
    command.set_defaults(action=list_mutants)

    command = commands.add_parser("tests", help="for CMake: name each test and its program")
    command.set_defaults(action=name_tests)

    for action, purpose in ((build, "build the switched copy"), (check, "check one mutant")):
        command = commands.add_parser(action.__name__, help=f"for CMake: {purpose}")
        command.add_argument("toolchain", type=Path)
        command.add_argument("program", type=Path)
        command.set_defaults(action=action)
        if action is check:
            command.add_argument("name")

    arguments = parser.parse_args()
    try:
        sys.exit(0 if arguments.action(catalogue.load(), arguments) else 1)
    except Problem as problem:
        sys.exit(str(problem))


if __name__ == "__main__":
    main()
