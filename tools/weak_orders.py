# SPDX-License-Identifier: MIT
"""Runs the checks of models/weak/ through every RC11 behaviour, with the project's own checker, to
show that each memory order is enough, and which of them could be no weaker."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from checks import OWN_KERNEL
from reports.entries import Check, conclude
from toml_files import read_toml

CHECKS = OWN_KERNEL.parent / "models/weak/checks.toml"
OPTIONS = "--exhaustive --jobs 1 --seconds 600 --spurious 0 --allow-leaks"


class Failed(Exception):
    """A check does not hold, or the checker gave no verdict."""


def search(program: str, check: str, which: str, functions: list[str]) -> int | str:
    """The number of executions, or the report of one that fails."""
    names = [Path(part).name for function in functions for part in function.split()]
    with tempfile.TemporaryDirectory() as folder:
        variables = {"CTLPOOL_CHECK": OPTIONS, "CTLPOOL_EVIDENCE_DIR": folder,
                     "CTLPOOL_CHECK_NAME": check}
        run = subprocess.run([program, check, which, *names], text=True, capture_output=True,
                             env=os.environ | variables)
        if run.returncode not in (0, 1):
            raise Failed(f"{check} has no verdict:\n{run.stderr}")
        [evidence] = (json.loads(file.read_text()) for file in Path(folder).glob("*.json"))
    return run.stderr if run.returncode else int(evidence["counts"]["graph_executions"])


def run_all(program: str) -> Check:
    checks = {name: entry["needs"] for name, entry in read_toml(CHECKS).items()}
    # It is enough that one check fails, and every check that may meet the function spares it.
    witnesses = {function: check for check in checks for function in checks[check]}
    executions = 0
    for check in checks:
        found = search(program, check, "all-but", list(witnesses))
        if isinstance(found, str):
            plain = search(program, check, "only", [])
            raise Failed(f"{check} fails:\n{plain}" if isinstance(plain, str) else
                         f"{check} needs an order that {CHECKS.name} does not list:\n{found}")
        executions += found
    for function, check in witnesses.items():
        if not isinstance(search(program, check, "only", [function]), str):
            raise Failed(f"{check} still passes with {function} weakened")
    return {"verdict": "pass", "bounds": {"memory model": "RC11", "threads": 3},
            "counts": {"checks": len(checks), "executions": executions,
                       "weakenings caught": len(witnesses)}}


if __name__ == "__main__":
    try:
        conclude("weak.orders", run_all(sys.argv[1]))
    except Failed as failure:
        conclude("weak.orders", {"verdict": "fail", "note": str(failure)})
