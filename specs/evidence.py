# SPDX-License-Identifier: MIT
"""Runs one check and reports it: on the terminal, as evidence, and in the exit code."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any, Callable, NoReturn

from reports.entries import conclude

Fields = dict[str, Any]


class Failed(Exception):
    """The check ran and does not hold."""


class Skipped(Exception):
    """The check could not run."""


def output_of(*command: str | Path) -> str:
    run = subprocess.run(command, text=True, capture_output=True)
    if run.returncode != 0:
        raise Failed(f"{Path(command[0]).name} failed: {run.stderr or run.stdout}".strip())
    return run.stdout


def run_check(kind: str, name: str, promises: list[str], check: Callable[[], Fields]) -> NoReturn:
    try:
        fields = check() | {"verdict": "pass"}
    except (Failed, OSError) as error:
        fields = {"verdict": "fail", "note": str(error)}
    except Skipped as reason:
        fields = {"verdict": "skipped", "note": str(reason)}
    conclude(f"{kind}.{name}", {"promises": promises} | fields)
