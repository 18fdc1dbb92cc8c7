#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Model-checks a C or C++ program with an ordinary main(). It exits with 0 if it found no bug, 1 if
it found one, and 2 if it could not check. $CXX is the compiler."""

import argparse
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from building import Builder
from checking import Command, exit_with, status_of, write_documents
from compiler import Problem


def check(command: Command, scratch: Path) -> int:
    options = command.options
    sources: list[Path] = options.sources
    name = sources[0].stem[:100]
    replay_words = [f"--args={options.args}"] * bool(options.args) + list(map(str, sources))
    environment = command.environment(name, replay_words, scratch)
    try:
        arguments = shlex.split(options.args)
    except ValueError as error:
        raise Problem(f"--args: {error}") from error

    program = scratch / "program"
    Builder(command.cache, command.flags).build(sources, program)
    if command.given("--replay"):  # the debugger needs it afterwards
        (command.cache / "replays").mkdir(exist_ok=True)
        program = Path(shutil.move(program, command.cache.absolute() / "replays" / name))
    run = subprocess.run([name, *arguments], executable=program, env=environment,
                         stderr=subprocess.STDOUT)
    result = scratch / f"check.{name}.json"
    status = status_of(run, result)
    if options.evidence and result.exists():
        write_documents(scratch, options.evidence, sources)
    return status


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, usage="%(prog)s [OPTIONS] SOURCE... [-- COMPILER FLAGS]",
        allow_abbrev=False)
    parser.add_argument("sources", metavar="SOURCE", type=Path, nargs="*")
    parser.add_argument("--args", default="", help="the program's arguments, as --args='a b'")
    parser.add_argument("--report", metavar="DIR", type=Path,
                        help="check nothing: write evidence.* from what checked programs left in "
                             "DIR, their $CTLPOOL_EVIDENCE_DIR")
    command = Command(parser)
    if results := command.options.report:
        write_documents(results, results, sorted(results.glob("check.*.json")))
        return 0
    if not command.options.sources:
        parser.error("name a source file to check")
    with tempfile.TemporaryDirectory(prefix="ctlpool-check-") as scratch:
        return check(command, Path(scratch))


if __name__ == "__main__":
    exit_with(main)
