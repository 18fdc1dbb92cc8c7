# SPDX-License-Identifier: MIT
"""Finds every place in a kernel for four kinds of mechanical mistake, and plants a sample."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reach_source import OURS, Source, bits, matches, read_sources

ON = "mutation::is_on<@>()"  # the mutation's number takes the place of the @
WEAKER = f"({ON} ? std::memory_order_relaxed : std::memory_order_seq_cst)"
IT = 'expr().bind("it")'
STATEMENTS = (f"compoundStmt({OURS}, forEach({IT}))",
              f"ifStmt({OURS}, eachOf(hasThen({IT}), hasElse({IT})))",
              *(f"{loop}({OURS}, hasBody({IT}))"
                for loop in ("forStmt", "cxxForRangeStmt", "whileStmt")))
# Not Lifecycle::load, which takes no order.
ATOMIC = re.compile(
    r"\b(?!lifecycle)\w+\.(load(?=\(\))|store|exchange|fetch_\w+|compare_exchange_\w+)\(")

Edit = tuple[int, int, str]  # from, to, and the new text


@dataclass(frozen=True)
class Mutation:
    file: str
    line: int
    kind: str
    code: str
    edits: tuple[Edit, ...]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.code}"


def candidates(source: Source, statements: list[int]) -> Iterator[tuple[str, int, int, list[Edit]]]:
    """The kind, where the code starts and ends, and the edits."""
    shape = source.shape
    for found in re.finditer(r"\b(if|while) \(", shape):
        start, end = source.span_from(found.end() - 1, ")")
        if not re.search(r";| = ", shape[start:end]):
            yield "negated", found.start(), end, [(start + 1, start + 1, f"{ON} != bool("),
                                                  (end - 1, end - 1, ")")]
    for start in statements:
        _, end = source.span_from(start, ";")
        if not shape.startswith("Sync::step", start):  # it only speaks to a checker
            yield "dropped", start, end, [(start, start, f"{ON} ? void() : void(("),
                                          (end - 1, end - 1, "))")]
    for found in re.finditer(r"(?<= )([<>])(=?)(?=\s)", shape):
        bound = f"mutation::Bound{{{int(found[1] == '>')}, {ON} != {int(bool(found[2]))}}}"
        line_start = shape.rfind("\n", 0, found.start())
        yield (f"shifted {found[0]}", line_start, shape.index("\n", found.end()),
               [(*found.span(), f"< {bound} <")])
    for found in re.finditer(r"std::memory_order_(acquire|release|acq_rel)", shape):
        yield "relaxed", *found.span(), [(*found.span(), WEAKER.replace("seq_cst", found[1]))]
    for found in ATOMIC.finditer(shape):
        _, end = source.span_from(found.end() - 1, ")")
        if "memory_order" not in shape[found.end():end]:
            argument = WEAKER if found[1] == "load" else f", {WEAKER}"
            yield "relaxed", found.start(), end, [(end - 1, end - 1, argument)]


def all_mutations(kernel: Path, unit: Path) -> Iterator[Mutation]:
    """`unit` includes every header."""
    sources = read_sources(kernel, unit)
    statements = set(matches(kernel, unit, sources, STATEMENTS))
    for file, source in sources.items():
        compiled = source.code() & ~source.not_compiled
        here = sorted(start for owner, start in statements if owner == file)
        for kind, start, end, edits in candidates(source, here):
            if compiled & bits((start, end)):
                yield Mutation(file.relative_to(kernel / "ctlpool").as_posix(),
                               source.shape.count("\n", 0, edits[0][0]) + 1, kind,
                               " ".join(source.text[start:end].split()), tuple(edits))


def sample(mutations: list[Mutation], seed: int, size: int) -> list[Mutation]:
    """Ranked by their text, so that an edit elsewhere leaves most of a sample as it was."""
    repeats: Counter[str] = Counter()
    ranks = {}
    for mutation in mutations:
        key = f"{seed} {mutation.file} {mutation.kind} {mutation.code}"
        repeats[key] += 1
        ranks[mutation] = hashlib.sha256(f"{key} {repeats[key]}".encode()).digest()
    return sorted(mutations, key=ranks.__getitem__)[:size]


def planted(text: str, numbered: dict[int, Mutation]) -> str:
    """Every line keeps its number."""
    edits = [(start, end, new.replace("@", str(number)))
             for number, mutation in numbered.items() for start, end, new in mutation.edits]
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
