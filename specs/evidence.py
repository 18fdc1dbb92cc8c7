# SPDX-License-Identifier: MIT
"""Runs one check and reports it: on the terminal, as evidence, and in the exit code."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, NoReturn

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
    start = time.monotonic()
    entry: Fields = {"kind": kind, "name": name, "bounds": {}, "counts": {}, "promises": promises}
    try:
        entry |= check() | {"verdict": "pass"}
    except (Failed, OSError) as error:
        entry |= {"verdict": "fail", "note": str(error)}
    except Skipped as reason:
        entry |= {"verdict": "skipped", "note": str(reason)}
    entry["seconds"] = round(time.monotonic() - start, 3)

    print(f"{kind}.{name}: {entry['verdict']}", entry["counts"] or "", entry.get("note", ""))
    if folder := os.environ.get("CTLPOOL_EVIDENCE_DIR"):
        Path(folder, f"{kind}.{name}.json").write_text(json.dumps(entry) + "\n")
    sys.exit({"pass": 0, "fail": 1, "skipped": 77}[entry["verdict"]])
