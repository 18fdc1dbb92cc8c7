# SPDX-License-Identifier: MIT
"""Reads the mutants from their TOML files. docs/kernel/mutants.md describes the fields."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toml_files import read_toml

FOLDER = Path(__file__).resolve().parents[1] / "models/mutants/catalogue"


class Problem(Exception):
    """Why a check of a mutant fails."""


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    new: str
    within: str = ""


@dataclass(frozen=True)
class Mutant:
    name: str
    edits: list[Edit]
    mistake: str
    model: str = ""
    test: str = ""
    promise: str = ""
    reason: str = ""
    survives: str = ""
    preemptions: int = 2
    alone: bool = False

    @property
    def check(self) -> str:
        return f"model.{self.model}" if self.model else f"property.{self.test}"


def parse(name: str, table: dict[str, Any]) -> Mutant:
    if not re.fullmatch(r"[a-z0-9_]+", name):
        raise ValueError("a name has only lower-case letters, digits and _")
    fields = dict(table)
    first = {key: fields.pop(key) for key in ("file", "within", "old", "new") if key in fields}
    edits = [Edit(**edit) for edit in (first, *fields.pop("also", []))]
    mutant = Mutant(name, edits, **fields)
    if bool(mutant.promise and mutant.reason) == bool(mutant.survives):
        raise ValueError("it needs either 'promise' and 'reason', or 'survives'")
    if bool(mutant.model) == bool(mutant.test):
        raise ValueError("it needs either 'model' or 'test'")
    return mutant


def load(folder: Path = FOLDER) -> dict[str, Mutant]:
    mutants: dict[str, Mutant] = {}
    for file in sorted(folder.glob("*.toml")):
        try:
            tables = read_toml(file)
        except ValueError as error:
            raise Problem(str(error)) from error
        for name, table in tables.items():
            if name in mutants:
                raise Problem(f"{file}: there is another mutant named {name}")
            try:
                mutants[name] = parse(name, table)
            except (TypeError, ValueError) as error:
                raise Problem(f"{file}: [{name}]: {error}") from error
    return mutants
