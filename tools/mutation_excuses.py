# SPDX-License-Identifier: MIT
"""Reads survivors.toml: the mutants that change nothing that a caller can see, and why."""

from pathlib import Path

from toml_files import read_tables

OWN_LIST = Path(__file__).resolve().with_name("survivors.toml")


def read_reasons(list_file: Path) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for number, table in enumerate(read_tables(list_file, "survivor"), start=1):
        match table:
            case {"reason": str(reason), "mutants": list(names)} if (
                    reason.strip() and all(isinstance(name, str) for name in names)):
                reasons |= dict.fromkeys(names, reason)
            case _:
                raise ValueError(f"{list_file}: entry {number} needs a reason, and mutants as a "
                                 "list of strings")
    return reasons


def reasons_for(kernel: Path) -> dict[str, str]:
    """By the mutant's name. A patched copy may have a list of its own, beside its ctlpool/."""
    beside = kernel / OWN_LIST.name
    return read_reasons(OWN_LIST) | (read_reasons(beside) if beside.exists() else {})
