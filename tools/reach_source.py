# SPDX-License-Identifier: MIT
"""Which characters of a kernel are code that could run, whether or not anything compiles them."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

Span = tuple[int, int]  # offsets in a file, the end excluded

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"([^(\s]*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|\b\d[\w']*"""
    r"""|'(?:\\.|[^'\\\n])+'""", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:\\\n|[^\n])*", re.MULTILINE)
# What the compiler evaluates.
CONSTANT = re.compile(r"\b(if\s+constexpr|static_assert)\b|\bconstexpr\s[\w\s:]+=(?![^;]*\{)")
OURS = "unless(isExpansionInSystemHeader())"
SETTINGS = ("traversal IgnoreUnlessSpelledInSource", "bind-root false", "output diag")
BLOCKS = (f'functionDecl({OURS}, unless(isDefaulted()), hasBody(stmt().bind("it")))',
          f'lambdaExpr({OURS}, has(compoundStmt().bind("it")))',
          f'ifStmt({OURS}, isConstexpr(), '
          'eachOf(hasThen(stmt().bind("it")), hasElse(stmt().bind("it"))))')


def bits(span: Span) -> int:
    """A set of a file's characters is an integer, with one bit for each."""
    return (1 << max(span)) - (1 << span[0])


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


@dataclass
class Source:
    text: str  # one character for each byte, as clang counts columns, and blanks for comments
    shape: str  # the same without directives, and with no bracket inside a literal
    line_starts: list[int]
    # Function bodies and branches of `if constexpr`: a build may leave out any of them.
    blocks: set[Span] = field(default_factory=set)
    not_compiled: int = 0  # because of an #if, or because nothing includes the file

    @staticmethod
    def read(file: Path) -> "Source":
        text = COMMENT_OR_LITERAL.sub(lambda it: blank(it[0]) if it[0][0] == "/" else it[0],
                                      file.read_bytes().decode("latin-1"))
        shape = COMMENT_OR_LITERAL.sub(lambda it: re.sub(r"[^\n]", "_", it[0]), text)
        lengths = (len(line) + 1 for line in text.split("\n"))
        return Source(text, DIRECTIVE.sub(lambda it: blank(it[0]), shape),
                      [0, *accumulate(lengths)])

    def offset(self, line: int, column: int) -> int:
        return self.line_starts[line - 1] + column - 1

    def span_from(self, start: int, last_marks: str) -> Span:
        """As far as the first of those marks that leaves no bracket open."""
        depth = 0
        for mark in re.compile(r"[(){};]").finditer(self.shape, start):
            depth += (mark[0] in "({") - (mark[0] in ")}")
            if depth == 0 and mark[0] in last_marks:
                return start, mark.end()
        return start, len(self.shape)

    def code(self) -> int:
        """Not punctuation, which no counter follows; but an empty body counts."""
        spans = {word.span() for word in re.finditer(r"\b(?!else\b)\w+", self.shape)}
        spans |= {(start, start + 1) for start, end in self.blocks
                  if not self.shape[start:end].strip("{} \t\r\n")}
        could_run = self.not_compiled
        for block in self.blocks:
            could_run |= bits(block)
        for constant in CONSTANT.finditer(self.shape):
            could_run &= ~bits(self.span_from(constant.start(), ")" if constant[1] else ";"))
        return sum(map(bits, spans)) & could_run

    def lines_with(self, characters: int) -> set[int]:
        spans = zip(self.line_starts, self.line_starts[1:])
        return {number for number, span in enumerate(spans, start=1) if characters & bits(span)}

    def mark_not_compiled(self, compiled_lines: set[int]) -> None:
        """Each stretch between two conditional directives of which the preprocessor kept none."""
        edges = [it.start() for it in DIRECTIVE.finditer(self.text)
                 if it[1].startswith(("if", "el", "endif"))]
        kept = [self.line_starts[line - 1] for line in compiled_lines
                if line < len(self.line_starts)]
        for start, end in zip([0, *edges], [*edges, len(self.text)]):
            if not any(start <= offset < end for offset in kept):
                self.not_compiled |= bits((start, end))


def output_of(*command: str | Path) -> str:
    return os.fsdecode(subprocess.run(command, check=True, capture_output=True).stdout)


def compiled_lines(unit: Path, flags: list[str]) -> dict[Path, set[int]]:
    files: dict[Path, set[int]] = {}
    lines: set[int] = set()
    number = 0
    for text in output_of("clang++", "-E", *flags, unit).split("\n"):
        if marker := re.match(r'# (\d+) "(.*)"', text):
            name = os.fsencode(marker[2]).decode("unicode_escape").encode("latin-1")
            number = int(marker[1])
            lines = files.setdefault(Path(os.path.abspath(os.fsdecode(name))), set())
            continue
        if text.strip():
            lines.add(number)
        number += 1
    return files


def flags_for(kernel: Path) -> list[str]:
    return ["-std=c++20", "-w", f"-I{kernel}"]


def matches(kernel: Path, unit: Path, sources: dict[Path, Source],
            matchers: Iterable[str]) -> Iterator[tuple[Path, int]]:
    """Where each node begins that one of clang's AST matchers binds."""
    commands = [*(f"-c=set {it}" for it in SETTINGS), *(f"-c=match {it}" for it in matchers)]
    found = output_of("clang-query", *commands, unit, "--", *flags_for(kernel))
    for name, line, column in re.findall(r'(?m)^(.*):(\d+):(\d+): note: "it" binds here', found):
        if (file := Path(os.path.abspath(name))) in sources:
            yield file, sources[file].offset(int(line), int(column))


def read_sources(kernel: Path, unit: Path) -> dict[Path, Source]:
    """`unit` includes every header."""
    compiled = compiled_lines(unit, flags_for(kernel))
    sources = {file: Source.read(file) for file in sorted((kernel / "ctlpool").rglob("*"))
               if file.suffix in (".hpp", ".h") or file in compiled}
    for file, source in sources.items():
        source.mark_not_compiled(compiled.get(file, set()))
    for file, start in matches(kernel, unit, sources, BLOCKS):
        sources[file].blocks.add(sources[file].span_from(start, "};"))
    if not any(source.blocks for source in sources.values()):
        raise ValueError("clang-query found no function in the kernel")
    return sources
