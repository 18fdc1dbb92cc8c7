# SPDX-License-Identifier: MIT
"""Reads unreached.toml: the code that no check need run. docs/check/ci.md describes it."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from reach_source import Source, bits
from toml_files import read_tables

ELISION = "[...]"
TOKEN = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class Excuse:
    file: str
    code: str

    def characters(self, source: Source) -> int:
        """None, unless the code stands there exactly once, however it is wrapped or commented."""
        parts = (part.encode().decode("latin-1") for part in self.code.split(ELISION))
        pattern = ".*?".join(r"\s*".join(map(re.escape, TOKEN.findall(part)))
                             for part in parts)
        places = [found.span() for found in re.finditer(pattern, source.text, re.DOTALL)]
        return bits(places[0]) if len(places) == 1 else 0


@dataclass(frozen=True)
class OtherSystem:
    """A file of which nothing is compiled here. It is excused only as it was when it was tested."""

    file: str
    digest: str


def digest_of(source: Source) -> str:
    """Of the code alone, however it is wrapped or commented."""
    return hashlib.sha256(" ".join(TOKEN.findall(source.text)).encode()).hexdigest()[:16]


def read_excuses(list_file: Path) -> list[Excuse | OtherSystem]:
    excuses: list[Excuse | OtherSystem] = []
    for number, table in enumerate(read_tables(list_file, "unreached"), start=1):
        match table:
            case {"file": str(file), "reason": str(reason), "code": list(pieces)} if (
                    reason.strip() and all(isinstance(piece, str) for piece in pieces)):
                excuses += [Excuse(file, piece) for piece in pieces]
            case {"file": str(file), "reason": str(reason), "digest": str(digest)} if (
                    reason.strip() and "code" not in table):
                excuses.append(OtherSystem(file, digest))
            case _:
                raise ValueError(f"{list_file}: entry {number} needs a file, a reason, and code "
                                 "as a list of strings or else a digest")
    return excuses
