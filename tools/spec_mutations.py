# SPDX-License-Identifier: MIT
"""Finds every place in the twin's actions to drop a conjunct, swap a fate or skip a step."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mutations import IT, MATCHERS, ON, Mutation
from planting import Splice
from reach_source import OURS, Source, lexed, matches

FATES = ("unborn", "pending", "ran", "refused", "discarded", "cancelled", "handed_back")
SWAPS = {f"Fate::{fate}": [f"Fate::{other}" for other in FATES if other != fate] for fate in FATES}
SWAPS |= {"Phase::done": ["Phase::cancelled"], "Phase::cancelled": ["Phase::done"]}
SIGNS = ("&&", "||")
PLACES = {
    "statement": MATCHERS["statement"],
    "right operand": [f'binaryOperator({OURS}, hasOperatorName("{sign}"), hasRHS({IT}))'
                      for sign in SIGNS],
    "second operand": [f'binaryOperator({OURS}, hasOperatorName("{sign}"), hasRHS({IT}), '
                       f'unless(hasLHS(binaryOperator(hasOperatorName("{sign}")))))'
                       for sign in SIGNS],
}
Candidate = tuple[str, int, int, list[Splice]]  # as in mutations.py


def item_end(shape: str, start: int, marks: str) -> int:
    """The first of the marks outside brackets, or the bracket that closes around `start`."""
    depth = 0
    for place in range(start, len(shape)):
        depth += (shape[place] in "({[") - (shape[place] in ")}]")
        if depth < 0 or (depth == 0 and shape[place] in marks):
            return place
    return len(shape)


def operator_before(shape: str, operand: int) -> int:
    return max(shape.rfind("&&", 0, operand), shape.rfind("||", 0, operand))


def operand_start(shape: str, end: int) -> int:
    depth = 0
    for place in reversed(range(end)):
        depth += (shape[place] in ")}]") - (shape[place] in "({[")
        if depth < 0 or (depth == 0 and re.search(r"([,;?]| = |return )$", shape[:place + 1][-7:])):
            return place + 1
    return 0


def conjuncts(source: Source, starts: dict[str, list[int]]) -> Iterator[Candidate]:
    """`|` and `&` bind less tightly than a comparison, and more tightly than `&&` and `||`."""
    shape = source.shape
    for sign in (operator_before(shape, start) for start in starts["right operand"]):
        neutral = f"{ON} |" if shape[sign] == "&" else f"!{ON} &"
        start = sign + 2
        yield "without", start, item_end(shape, start, "&|,;?"), [(start, start, neutral)]
    for sign in (operator_before(shape, start) for start in starts["second operand"]):
        neutral = f"| {ON}" if shape[sign] == "&" else f"& !{ON}"
        yield "without", operand_start(shape, sign), sign, [(sign, sign, neutral)]
    for guard in re.finditer(r"if \([^;{]*\) return disabled;", shape):
        yield "without", *guard.span(), [(guard.start(), guard.start(), f"if (!{ON}) ")]
    for guard in re.finditer(r"\bwhen\(", shape):
        yield ("without the test of", guard.start(), item_end(shape, guard.end(), "") + 1,
               [(guard.end(), guard.end(), f"{ON} || ")])
    for start in starts["statement"]:
        _, end = source.span_from(start, ";")
        if not re.match(r"m\.(then|instead)\(", shape[start:end]):  # those are steps
            yield "without", start, end, [(start, start, f"{ON} ? void() : void(("),
                                          (end - 1, end - 1, "))")]


def fates(source: Source) -> Iterator[Candidate]:
    for fate in re.finditer(rf"(?<!== )(?<!!= )({'|'.join(SWAPS)})\b", source.shape):
        for other in SWAPS[fate[0]]:
            yield (f"{other} for", *fate.span(),
                   [(fate.start(), fate.start(), f"{ON} ? {other} : ")])


def steps(source: Source) -> Iterator[Candidate]:
    shape = source.shape
    for plan in re.finditer(r"\b(then|instead|prepend|rouse)\([^{;]*\{", shape):
        start = plan.end()
        while shape[start - 1] != "}":
            end = item_end(shape, start, ",")
            start += len(shape[start:end]) - len(shape[start:end].lstrip())
            yield "skips", start, end, [
                (start, start, f"{ON} ? Todo() : {'Todo' * (shape[start] == '{')}")]
            start = end + 1


def function_at(shape: str, place: int) -> str:
    return str(re.findall(r"(?m)^inline \w+ (\w+)\(", shape[:shape.index("\n", place)])[-1])


def spec_mutations(specs: Path, files: list[Path], unit: Path) -> Iterator[Mutation]:
    """`unit` includes those files."""
    sources = lexed(files)
    found = {what: sorted(set(matches(specs, unit, sources, matchers)))
             for what, matchers in PLACES.items()}
    for file, source in sources.items():
        starts = {what: [start for owner, start in places if owner == file]
                  for what, places in found.items()}
        repeats: Counter[str] = Counter()
        for kind, start, end, edits in [*conjuncts(source, starts), *fates(source), *steps(source)]:
            code = " ".join(source.text[start:end].split())
            kind = f"{function_at(source.shape, start)} {kind}"
            repeats[kind + code] += 1
            yield Mutation(file.relative_to(specs).as_posix(),
                           source.shape.count("\n", 0, start) + 1,
                           kind, code, repeats[kind + code], tuple(edits))
