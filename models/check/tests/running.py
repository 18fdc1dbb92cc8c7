# SPDX-License-Identifier: MIT
"""Runs the programs of programs/, which CMake has linked to the checker."""

import os
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("CTLPOOL_")}
SCRATCH = tempfile.TemporaryDirectory()
CLEAN["TMPDIR"] = SCRATCH.name

Run = subprocess.CompletedProcess[str]


def run(*command: str | Path, folder: Path | None = None, **variables: str) -> Run:
    return subprocess.run(command, env=CLEAN | variables, cwd=folder, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def check(options: str, *arguments: str, **variables: str) -> Run:
    """A goal or a bug ends each search, and one job makes it the same search every time."""
    return run(os.environ["PROGRAMS"], *arguments, folder=None,
               CTLPOOL_CHECK=f"--jobs 1 --seconds 900 {options}", CTLPOOL_CHECK_ALWAYS="1",
               **variables)
