# SPDX-License-Identifier: MIT
"""Which characters of a kernel a program ran, from the region counters that clang compiled in."""

import json
import os
import tempfile
from pathlib import Path

from reach_source import Source, Span, bits, output_of

COUNTERS = "counters"  # ./run has each program write into this folder beside it
CODE, MACRO_CALL = 0, 1  # llvm::coverage::CounterMappingRegion::RegionKind

Function = frozenset[tuple[Span, bool]]  # one instantiation's regions, and whether each ran


def ran_in(function: Function, source: Source) -> int:
    """An inner region overrides an outer one. A lambda or a discarded branch has no region of its
    own here, and must not pass for a part of what surrounds it."""
    entered = {start for (start, _), ran in function if ran}
    left_out = [(block, False) for block in source.blocks if block[0] not in entered]
    first = min(start for (start, _), _ in function)
    characters = 0
    for span, ran in sorted([*function, *left_out], key=lambda it: (it[0][0], -it[0][1], it[1])):
        if span[0] >= first:
            characters = characters | bits(span) if ran else characters & ~bits(span)
    return characters


def profiles_of(program: Path) -> list[Path]:
    return sorted((program.parent / COUNTERS).glob("*.profraw"))


def export_of(programs: list[Path]) -> str:
    """The counts of all their runs, as llvm-cov's JSON."""
    with tempfile.TemporaryDirectory() as scratch:
        merged = Path(scratch, "profile")
        profiles = {profile for program in programs for profile in profiles_of(program)}
        output_of("llvm-profdata", "merge", "--sparse", f"--output={merged}", *profiles)
        return output_of("llvm-cov", "export", "--skip-expansions", f"--instr-profile={merged}",
                         programs[0], *(f"--object={other}" for other in programs[1:]))


def ran_by(export: str, sources: dict[Path, Source]) -> dict[Path, int]:
    """What any instantiation ran, in any of the exported programs."""
    functions: set[tuple[Path, Function]] = set()
    for function in json.loads(export)["data"][0]["functions"]:
        file = Path(os.path.abspath(function["filenames"][0]))
        if (source := sources.get(file)) and function["count"]:
            functions.add((file, frozenset(
                ((source.offset(line, column), source.offset(last_line, last_column)), count > 0)
                for line, column, last_line, last_column, count, in_file, _, kind
                in function["regions"] if in_file == 0 and kind in (CODE, MACRO_CALL))))
    ran = dict.fromkeys(sources, 0)
    for file, regions in functions:
        ran[file] |= ran_in(regions, sources[file]) & ~sources[file].not_compiled
    return ran
