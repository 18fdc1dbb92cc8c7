# SPDX-License-Identifier: MIT
"""Writes a copy of a folder of headers with mutants in it, those of the catalogue or mechanical
ones. Every line keeps its number, so that a counterexample points into the shipped headers."""

import os
import shutil
from pathlib import Path

SWITCH = Path(__file__).resolve().with_name("mutation_switch.hpp")

Splice = tuple[int, int, str]  # from, to, and the new text


def read_header(file: Path) -> str:
    """One character for each byte, as clang counts columns."""
    return file.read_bytes().decode("latin-1")


def is_on(name: str) -> str:
    """A C++ expression: whether $CTLPOOL_MUTANT names this mutant."""
    return f'mutation::is_on<mutation::id_of("{name}")>()'


def spliced(text: str, splices: list[Splice]) -> str:
    """Of two at one place, the earlier in the list comes first."""
    for start, end, new in reversed(sorted(splices, key=lambda splice: splice[:2])):
        text = text[:start] + new + text[end:]
    return text


def write_copy(folder: Path, copy: Path, splices: dict[str, list[Splice]]) -> None:
    """Leaves alone a copy that is already right, so that nothing is compiled again for nothing."""
    wanted = {}
    for file in filter(Path.is_file, folder.rglob("*")):
        name, text = file.relative_to(folder).as_posix(), read_header(file)
        if splices.get(name):
            text = spliced(text.replace("\xef\xbb\xbf", "   ", 1), splices[name])  # a BOM
            text = f'#include "{os.fsencode(SWITCH).decode("latin-1")}"\n#line 1\n{text}'
        wanted[copy / name] = text.encode("latin-1")
    if wanted == {file: file.read_bytes() for file in copy.rglob("*") if file.is_file()}:
        return
    shutil.rmtree(copy, ignore_errors=True)
    for file, content in wanted.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
