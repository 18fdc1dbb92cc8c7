# SPDX-License-Identifier: MIT
"""Finds where the catalogue's mutants apply, and plants them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from catalogue import Edit, Mutant, Problem
from planting import Splice, is_on, read_header, write_copy


@dataclass(frozen=True)
class Place:
    """Where one edit of a mutant applies."""
    mutant: str
    edit: Edit
    start: int
    end: int
    line: int
    line_ends: int


def one_line(code: str) -> str:
    return " ".join(code.split())


def find_once(code: str, text: str, start: int, end: int, where: str) -> re.Match[str]:
    """However the code is wrapped or indented."""
    pattern = re.compile(r"\s+".join(map(re.escape, code.split())))
    matches = list(pattern.finditer(text, start, end))
    if len(matches) != 1:
        raise Problem(f"It does not apply: {where} has `{one_line(code)}` {len(matches)} times, "
                      "and must have it once.")
    return matches[0]


def end_of_function(text: str, start: int) -> int:
    """The first closing brace that is indented like the line at `start`."""
    line = text[text.rfind("\n", 0, start) + 1:]
    indentation = " " * (len(line) - len(line.lstrip(" ")))
    end = text.find(f"\n{indentation}}}", start)
    return len(text) if end < 0 else end


def locate(mutant: Mutant, kernel: Path) -> list[Place]:
    places = []
    for edit in mutant.edits:
        header = kernel / "ctlpool" / edit.file
        if not header.is_file():
            raise Problem(f"It does not apply: there is no {header}.")
        text = read_header(header)
        start, end, where = 0, len(text), edit.file
        if edit.within:
            start = find_once(edit.within, text, start, end, where).start()
            end, where = end_of_function(text, start), f"`{edit.within}` in {where}"
        start, end = find_once(edit.old, text, start, end, where).span()
        places.append(Place(mutant.name, edit, start, end, text.count("\n", 0, start) + 1,
                            text.count("\n", start, end)))
    return places


def replaced(places: list[Place]) -> list[Splice]:
    # Without the semicolon, an `if` before it would take the next statement.
    return [(place.start, place.end, (one_line(place.edit.new) or ";") + "\n" * place.line_ends)
            for place in places]


def switched(places: list[Place]) -> list[Splice]:
    """Keeps each old text, as the other branch of a test for its mutant. These may nest."""
    outer_first = sorted(places, key=lambda place: (place.start, -place.end))
    for first, second in combinations(outer_first, 2):
        if second.start < first.end < second.end:
            raise Problem(f"The old texts of {first.mutant} and {second.mutant} overlap in part. "
                          "Widen one, or set `alone`.")
    openings: dict[int, str] = defaultdict(str)
    closings: dict[int, str] = defaultdict(str)
    for place in outer_first:
        test, new = is_on(place.mutant), one_line(place.edit.new)
        is_statement = place.edit.old.rstrip().endswith((";", "}"))
        openings[place.start] += (f"if ({test}) {{ {new} }} else {{ " if is_statement
                                  else f"({test} ? ({new}) : (")
        closings[place.end] = (" }" if is_statement else "))") + closings[place.end]
    return [(offset, offset, closings[offset] + openings[offset])
            for offset in {*openings, *closings}]


def plant(kernel: Path, copy: Path, places: list[Place],
          splices_for: Callable[[list[Place]], list[Splice]]) -> None:
    files = {place.edit.file for place in places}
    write_copy(kernel / "ctlpool", copy / "ctlpool", {
        file: splices_for([it for it in places if it.edit.file == file]) for file in files})


def plant_one(mutant: Mutant, kernel: Path, copy: Path) -> None:
    plant(kernel, copy, locate(mutant, kernel), replaced)


def plant_all(mutants: Iterable[Mutant], kernel: Path, copy: Path) -> None:
    places: list[Place] = []
    for mutant in mutants:
        try:
            places += [] if mutant.alone else locate(mutant, kernel)
        except Problem as problem:
            print(f"{mutant.name} is left out, and its check will fail. {problem}")
    plant(kernel, copy, places, switched)
