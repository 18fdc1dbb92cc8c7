# SPDX-License-Identifier: MIT
"""Finds every place in a kernel for four kinds of mechanical mistake, and plants a sample."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reach_source import OURS, Source, Span, bits, matches, read_sources

ON = "mutation::is_on<@>()"  # the mutation's number takes the place of the @
WEAKER = f"({ON} ? std::memory_order_relaxed : std::memory_order_seq_cst)"
IT = 'expr().bind("it")'
STATEMENTS = (f"compoundStmt({OURS}, forEach({IT}))",
              f"ifStmt({OURS}, eachOf(hasThen({IT}), hasElse({IT})))",
              *(f"{loop}({OURS}, hasBody({IT}))"
                for loop in ("forStmt", "cxxForRangeStmt", "whileStmt")))
# Those of `if (...)` and `while (...)` are found by their spelling.
CONDITIONS = (f"conditionalOperator({OURS}, hasCondition({IT}))",
              f"forStmt({OURS}, hasCondition({IT}))")
# Not Lifecycle::load or Board::load, which take no order.
ATOMIC = re.compile(r"\b(?!lifecycle|board)\w+(?:\.|->)"
                    r"(load(?=\(\))|store|exchange|fetch_\w+|compare_exchange_\w+)\(")
# A statement that only speaks to a checker.
EVENT = re.compile(r"(\w+(\.|->|::))*(step|step_if_timed|timer_step|tell|tell_name)[(<]")

Edit = tuple[int, int, str]  # from, to, and the new text


@dataclass(frozen=True)
class Mutation:
    file: str
    line: int
    kind: str
    code: str
    repeat: int  # from 1, among those of its file with the same kind and code
    edits: tuple[Edit, ...]

    def name(self) -> str:
        """It has no line number, so that an edit elsewhere leaves it as it was."""
        repeat = f" (no. {self.repeat})" if self.repeat > 1 else ""
        return f"{self.file}: {self.kind}: {self.code}{repeat}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.code}"


def negation(start: int, end: int) -> list[Edit]:
    return [(start, start, f"{ON} != bool("), (end, end, ")")]


def condition_at(shape: str, start: int) -> Span:
    """clang places a condition inside the parentheses, if any, that it begins with."""
    depth = 0
    for mark in re.compile(r"[(){}\[\]?;]").finditer(shape, start):
        depth += (mark[0] in "({[") - (mark[0] in ")}]")
        if depth < 0:
            start, depth = shape.rindex("(", 0, start), 0
        elif depth == 0 and mark[0] in "?;":
            return start, mark.start()
    raise ValueError(f"a condition has no end: {shape[start:start + 40]}")


def candidates(source: Source, statements: list[int],
               conditions: list[int]) -> Iterator[tuple[str, int, int, list[Edit]]]:
    """The kind, where the code starts and ends, and the edits."""
    shape = source.shape
    for found in re.finditer(r"\b(if|while) \(", shape):
        start, end = source.span_from(found.end() - 1, ")")
        initializer = re.match(r"[^{;]*;", shape[start:end])
        start += initializer.end() if initializer else 1
        if " = " not in shape[start:end]:  # a declaration
            yield "negated", found.start(), end, negation(start, end - 1)
    for start, end in (condition_at(shape, start) for start in conditions):
        yield "negated", start, end + 1, negation(start, end)
    # A `continue` that is all of a loop's body does nothing.
    for found in re.finditer(r"(?m)^(?! *while\b).*\b((break|continue|return);)", shape):
        yield "dropped", *found.span(), [(found.start(1), found.start(1), f"if ({ON}) {{}} else ")]
    for start in statements:
        _, end = source.span_from(start, ";")
        yield "dropped", start, end, [(start, start, f"{ON} ? void() : void(("),
                                      (end - 1, end - 1, "))")]
    for found in re.finditer(r"(?<= )([<>])(=?)(?=\s)", shape):
        bound = f"mutation::Bound<@>{{{int(found[1] == '>')}, {len(found[2])}}}"
        line_start = shape.rfind("\n", 0, found.start()) + 1
        yield (f"shifted {found[0]}", line_start, f"{shape}\n".index("\n", found.end()),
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
    statements = sorted(set(matches(kernel, unit, sources, STATEMENTS)))
    conditions = sorted(set(matches(kernel, unit, sources, CONDITIONS)))
    for file, source in sources.items():
        compiled = source.code() & ~source.not_compiled
        events = sum(bits(source.span_from(start, ";")) for owner, start in statements
                     if owner == file and EVENT.match(source.shape, start))
        here = ([start for owner, start in places if owner == file]
                for places in (statements, conditions))
        repeats: Counter[tuple[str, str]] = Counter()
        for kind, start, end, edits in candidates(source, *here):
            if compiled & bits((start, end)) and not events >> edits[0][0] & 1:
                code = " ".join(source.text[start:end].split())
                repeats[kind, code] += 1
                yield Mutation(file.relative_to(kernel / "ctlpool").as_posix(),
                               source.shape.count("\n", 0, edits[0][0]) + 1, kind, code,
                               repeats[kind, code], tuple(edits))


def sample(mutations: list[Mutation], seed: int, size: int) -> list[Mutation]:
    """Ranked by their text, so that an edit elsewhere leaves most of a sample as it was."""
    def rank(it: Mutation) -> bytes:
        return hashlib.sha256(f"{seed} {it.file} {it.kind} {it.code} {it.repeat}".encode()).digest()

    return sorted(mutations, key=rank)[:size]


def planted(text: str, numbered: dict[int, Mutation]) -> str:
    """Every line keeps its number."""
    # Of two that begin at one place, the one that ends later is put in last, and so goes outside.
    edits = [(start, end, -mutation.edits[-1][0], new.replace("@", str(number)))
             for number, mutation in numbered.items() for start, end, new in mutation.edits]
    for start, end, _, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
