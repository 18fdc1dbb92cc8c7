# SPDX-License-Identifier: MIT
"""Reads unreached.toml: the code that no check need run. docs/ci.md describes it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from reach_source import Source, bits

ELISION = "[...]"


@dataclass(frozen=True)
class Excuse:
    file: str
    code: str

    def characters(self, source: Source) -> int:
        """None, unless the code stands there exactly once, however it is wrapped or commented."""
        parts = (part.encode().decode("latin-1") for part in self.code.split(ELISION))
        pattern = ".*?".join(r"\s*".join(map(re.escape, re.findall(r"\w+|\S", part)))
                             for part in parts)
        places = [found.span() for found in re.finditer(pattern, source.text, re.DOTALL)]
        return bits(places[0]) if len(places) == 1 else 0


def read_excuses(list_file: Path) -> list[Excuse]:
    try:
        entries = tomllib.loads(list_file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{list_file}: {error}") from error
    tables = entries.pop("unreached", [])
    if entries or not isinstance(tables, list):
        raise ValueError(f"{list_file}: it may hold only [[unreached]] tables")
    excuses: list[Excuse] = []
    for number, table in enumerate(tables, start=1):
        match table:
            case {"file": str(file), "reason": str(reason), "code": list(pieces)} if (
                    reason.strip() and all(isinstance(piece, str) for piece in pieces)):
                excuses += [Excuse(file, piece) for piece in pieces]
            case _:
                raise ValueError(f"{list_file}: entry {number} needs a file, a reason, and code "
                                 "as a list of strings")
    return excuses
