# SPDX-License-Identifier: MIT
"""The part of ./run that turns the results of the checks into evidence."""

import argparse
import shlex
import sys
from pathlib import Path

import verdict
from checks import OWN_KERNEL, gather, hash_headers, read_ctest
from reports import summaries
from reports.documents import write_documents
from reports.entries import printable, tally


def print_hash(arguments: argparse.Namespace) -> bool:
    print(hash_headers(arguments.kernel))
    return True


def print_tally(arguments: argparse.Namespace) -> bool:
    verdicts = [run.verdict for junit in arguments.ctest for run in read_ctest(junit)]
    print(f"Tests: {tally(verdicts)}")
    return "fail" not in verdicts


def report(arguments: argparse.Namespace) -> bool:
    kernel_hash = arguments.hash
    if hash_headers(arguments.kernel) != kernel_hash:
        sys.exit(f"No evidence was written: {arguments.kernel} changed while it was being checked.")
    runs = [run for junit in arguments.ctest for run in read_ctest(junit)]
    chosen = arguments.chosen.splitlines()
    checks = gather(runs, chosen, arguments.left_out.splitlines(), arguments.evidence, kernel_hash)
    other_failures = [run.name for run in runs if run.verdict == "fail" and run.name not in chosen]
    if not checks:
        sys.exit("No evidence was written: no check ran.")
    where = write_documents(checks, kernel_hash, arguments.out)
    own = arguments.kernel.resolve() == OWN_KERNEL
    command = "./run verify" + ("" if own else f" --kernel {shlex.quote(str(arguments.kernel))}")
    print(printable("\n".join([
        "",
        summaries.terminal_table(checks) if arguments.name else verdict.screen(checks, command),
        *(f"FAILED {name}, a test that the evidence does not list" for name in other_failures),
        f"Headers: {arguments.kernel}, SHA-256 {kernel_hash}",
        where,
        f"Checks: {summaries.headline(checks)}",
        verdict.conclusion(checks, is_whole=not (arguments.name or arguments.left_out),
                           other_tests_failed=bool(other_failures))])))
    return all(check["verdict"] != "fail" for check in checks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("hash", help="print the hash of a kernel's headers")
    command.add_argument("kernel", type=Path)
    command.set_defaults(action=print_hash)

    command = commands.add_parser("tally", help="count the verdicts in CTest's JUnit files")
    command.add_argument("ctest", type=Path, nargs="+")
    command.set_defaults(action=print_tally)

    command = commands.add_parser("report", help="print the verdict and write evidence.*")
    for option in ("--evidence", "--kernel", "--out"):
        command.add_argument(option, type=Path, required=True)
    command.add_argument("--ctest", type=Path, nargs="+", required=True)
    command.add_argument("--chosen", required=True, help="the checks to report, one on each line")
    command.add_argument("--left-out", default="", help="those that --quick left out, likewise")
    command.add_argument("--name", default="", help="the expression that chose them, if any")
    command.add_argument("--hash", required=True, help="the kernel's hash before the build")
    command.set_defaults(action=report)

    arguments = parser.parse_args()
    sys.exit(0 if arguments.action(arguments) else 1)


if __name__ == "__main__":
    main()
