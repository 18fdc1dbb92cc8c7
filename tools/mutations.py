# SPDX-License-Identifier: MIT
"""Finds every place in a kernel for four kinds of mechanical mistake, and plants a sample."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from planting import Splice, is_on
from reach_source import OURS, Source, Span, bits, matches, read_sources

ON = is_on("@")  # the mutation's number takes the place of the @
WEAKER = f"({ON} ? std::memory_order_relaxed : std::memory_order_seq_cst)"
IT = 'expr().bind("it")'
# What clang finds the beginnings of.
MATCHERS = {
    "statement": (f"compoundStmt({OURS}, forEach({IT}))",
                  f"ifStmt({OURS}, eachOf(hasThen({IT}), hasElse({IT})))",
                  *(f"{loop}({OURS}, hasBody({IT}))"
                    for loop in ("forStmt", "cxxForRangeStmt", "whileStmt"))),
    "condition": (f"conditionalOperator({OURS}, hasCondition({IT}))",
                  f"forStmt({OURS}, hasCondition({IT}))"),
    "branch": (f'ifStmt({OURS}, unless(isConstexpr())).bind("it")',
               f'whileStmt({OURS}).bind("it")'),
    "repeat": (f"doStmt({OURS}, hasCondition({IT}))",),
    # A `continue` that is all of a loop's body does nothing.
    "jump": (f'breakStmt({OURS}).bind("it")',
             f'returnStmt({OURS}, unless(hasReturnValue(expr()))).bind("it")',
             f'continueStmt({OURS}, unless(hasParent(whileStmt()))).bind("it")'),
    "compared": (f'binaryOperation({OURS}, hasAnyOperatorName("<", "<=", ">", ">="), '
                 f"hasRHS({IT}))",),
}
# Not Lifecycle::load or Board::load, which take no order.
ATOMIC = re.compile(r"\b(?!lifecycle|board)\w+(?:\.|->)"
                    r"(load(?=\(\))|store|exchange|fetch_\w+|compare_exchange_\w+)\(")
# A statement that only speaks to a checker.
EVENT = re.compile(r"(\w+(\.|->|::))*(step|step_if_timed|timer_step|tell|tell_name)[(<]")


@dataclass(frozen=True)
class Mutation:
    file: str
    line: int
    kind: str
    code: str
    repeat: int  # from 1, among those of its file with the same kind and code
    edits: tuple[Splice, ...]

    def name(self) -> str:
        """It has no line number, so that an edit elsewhere leaves it as it was."""
        repeat = f" (no. {self.repeat})" if self.repeat > 1 else ""
        return f"{self.file}: {self.kind}: {self.code}{repeat}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.code}"


def negation(start: int, end: int) -> list[Splice]:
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


def line_around(shape: str, place: int) -> Span:
    return shape.rfind("\n", 0, place) + 1, f"{shape}\n".index("\n", place)


def candidates(source: Source,
               starts: dict[str, list[int]]) -> Iterator[tuple[str, int, int, list[Splice]]]:
    """The kind, where the code starts and ends, and the edits."""
    shape = source.shape
    repeats = [shape.rindex("while", 0, start) for start in starts["repeat"]]
    for keyword in sorted(starts["branch"] + repeats):
        if not shape.startswith(("if", "while"), keyword):  # within a macro
            continue
        start, end = source.span_from(shape.index("(", keyword), ")")
        initializer = re.match(r"[^{;]*;", shape[start:end])
        start += initializer.end() if initializer else 1
        if " = " not in shape[start:end]:  # a declaration
            yield "negated", keyword, end, negation(start, end - 1)
    for start, end in (condition_at(shape, start) for start in starts["condition"]):
        yield "negated", start, end + 1, negation(start, end)
    for start in starts["jump"]:
        yield ("dropped", line_around(shape, start)[0], source.span_from(start, ";")[1],
               [(start, start, f"if ({ON}) {{}} else ")])
    for start in starts["statement"]:
        _, end = source.span_from(start, ";")
        # Not `?:`, on which clang 14 crashes if the statement does nothing.
        yield "dropped", start, end, [(start, start, f"void({ON} || (void(("),
                                      (end - 1, end - 1, ")), true))")]
    for right in starts["compared"]:
        end = len(shape[:right].rstrip("( \t\r\n"))
        takes_equal = shape[end - 1] == "="
        start = end - 1 - takes_equal
        if shape[start] in "<>":
            bound = f"mutation::Bound<@>{{{int(shape[start] == '>')}, {int(takes_equal)}}}"
            yield (f"shifted {shape[start:end]}", *line_around(shape, start),
                   [(start, end, f"< {bound} <")])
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
    found = {what: sorted(set(matches(kernel, unit, sources, matchers)))
             for what, matchers in MATCHERS.items()}
    for file, source in sources.items():
        compiled = source.code() & ~source.not_compiled
        starts = {what: [start for owner, start in places if owner == file]
                  for what, places in found.items()}
        events = sum(bits(source.span_from(start, ";")) for start in starts["statement"]
                     if EVENT.match(source.shape, start))
        repeats: Counter[tuple[str, str]] = Counter()
        for kind, start, end, edits in candidates(source, starts):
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


def splices_of(numbered: dict[int, Mutation]) -> dict[str, list[Splice]]:
    """By file. Of two that begin at one place, the one that ends later goes outside."""
    splices: dict[str, list[Splice]] = defaultdict(list)
    for number, it in sorted(numbered.items(), key=lambda item: -item[1].edits[-1][0]):
        splices[it.file] += [(start, end, new.replace("@", str(number)))
                             for start, end, new in it.edits]
    return splices
