# SPDX-License-Identifier: MIT
"""What the check and review commands share: their options, a run, and its evidence."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from building import cache_folder
from compiler import Problem
from reports import documents
from reports.entries import all_printable

# The runtime reads and judges these. Each has a name for its value, and what it means.
RUNTIME_OPTIONS = {
    "--seconds": ("N", "the search's budget (default 10; in a review, 3 for each scenario)"),
    "--replay": ("S", "run one schedule, and say how to run it in a debugger"),
    "--preemptions": ("N", "stop once every schedule within N has passed; failing to is exit 2"),
    "--samples": ("N", "stop once N sampled schedules have passed; failing to is exit 2"),
    "--timeouts": ("N", "time-outs and sleeps that may end early in one schedule (default 2)"),
    "--spurious": ("N", "spurious wake-ups and weak-CAS failures in one schedule (default 1)"),
    "--stale-reads": ("N", "loads that may miss a newer store in one schedule (default 4)"),
    "--faults": ("N", "failed mallocs and pthread_creates, and EINTRs, in a schedule (default 0)"),
    "--memory": ("MIB", "what one execution may use (default 2048, or less on a small machine)"),
    "--cpus": ("N", "how many processors the program is told of (default 2)"),
    "--jobs": ("N", "executions at a time (default: one for each processor)"),
    "--seed": ("N", "of the samples (default 1)"),
}
RUNTIME_SWITCHES = {
    "--allow-races": "a data race is a place to switch threads, not a failure",
    "--allow-leaks": "a leak that only some schedules have is no failure",
    "--exhaustive": "run only the search of every behaviour; if it does not end, exit 2",
    "--unfold": "show each step inside ctlpool and installed libraries",
}


class Command:
    """A parsed command line: OPTIONS WORDS... [-- COMPILER FLAGS]."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        for flag, meaning in RUNTIME_SWITCHES.items():
            parser.add_argument(flag, action="store_true", help=meaning, dest=flag)
        for flag, (value, meaning) in RUNTIME_OPTIONS.items():
            parser.add_argument(flag, metavar=value, help=meaning, dest=flag)
        # ./run sets these three; an installed command has the defaults.
        parser.add_argument("--evidence", metavar="DIR", type=Path,
                            default=os.environ.get("CTLPOOL_CHECK_EVIDENCE"),
                            help="write evidence.json, .xml, .md and .html there")
        self.cache = cache_folder()
        parser.prog = self.name = os.environ.get("CTLPOOL_CHECK_COMMAND") or "ctlpool-check"

        words = sys.argv[1:] + ["--"] * ("--" not in sys.argv)
        self.flags = words[words.index("--") + 1:]
        self.options = parser.parse_intermixed_args(words[:words.index("--")])
        if self.options.evidence:  # so that a run which stops early leaves no earlier verdict
            for suffix in ("json", "xml", "md", "html"):
                (self.options.evidence / f"evidence.{suffix}").unlink(missing_ok=True)

    def given(self, flag: str) -> str | None:
        value: str | None = vars(self.options)[flag]
        return value

    def runtime_options(self) -> str:
        words = [flag for flag in RUNTIME_SWITCHES if self.given(flag)]
        for flag in RUNTIME_OPTIONS:
            value = self.given(flag)
            if value is not None and value.split() != [value]:
                raise Problem(f"{flag} takes one word, not '{value}'")
            words += [] if value is None else [flag, value]
        return " ".join(words)

    def environment(self, name: str, replay_words: list[str], results: Path) -> dict[str, str]:
        compiler = f"CXX={shlex.quote(os.environ['CXX'])} " if os.environ.get("CXX") else ""
        flags = ["--", *self.flags] if self.flags else []
        return os.environ | {"CTLPOOL_CHECK": self.runtime_options(),
                             "CTLPOOL_CHECK_NAME": name,
                             "CTLPOOL_CHECK_COMMAND": compiler + self.name,
                             "CTLPOOL_CHECK_COMMAND_END": shlex.join(replay_words + flags),
                             "CTLPOOL_EVIDENCE_DIR": str(results)}


def status_of(run: subprocess.CompletedProcess[bytes], result: Path) -> int:
    """The runtime's verdict. Without its evidence, an exit status is nobody's verdict."""
    if run.returncode != 2 and not result.exists():
        raise Problem(f"the program ended with status {run.returncode} before it could be checked")
    return run.returncode


def write_documents(results: Path, folder: Path, sources: list[Path]) -> None:
    """From the JSON files in `results`, by the writers of ./run verify."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
    checks = [json.loads(file.read_text(errors="surrogateescape")) | {"kernel_sha256": digest}
              for file in sorted(results.glob("check.*.json"))]
    if not checks:
        raise Problem(f"{results} holds no check.*.json")
    print(documents.write_documents(all_printable(checks), digest, folder))


def exit_with(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (Problem, OSError) as problem:
        print(f"ctlpool-check: {problem}", file=sys.stderr)
    except KeyboardInterrupt:
        print("ctlpool-check: interrupted", file=sys.stderr)
    sys.exit(2)
