# SPDX-License-Identifier: MIT
"""Which characters of a kernel are code that could run, whether or not anything compiles them."""

import os
import re
import subprocess
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from planting import read_header

Span = tuple[int, int]  # offsets in a file, the end excluded
Token = tuple[str, int]  # its kind, and where it begins

# As clang prints one: its kind, its text, its flags and where it begins.
RAW_TOKEN = re.compile(r"(\w+) '.*?'\t[^\t]*\tLoc=<<stdin>:(\d+):(\d+)>\n", re.DOTALL)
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


def line_starts_of(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


@dataclass
class Source:
    text: str  # one character for each byte, as clang counts columns, and blanks for comments
    shape: str  # the same without directives, and with no bracket inside a literal
    line_starts: list[int]
    directives: list[Span]
    # Function bodies and branches of `if constexpr`: a build may leave out any of them.
    blocks: set[Span] = field(default_factory=set)
    not_compiled: int = 0  # because of an #if, or because nothing includes the file

    @staticmethod
    def of(whole: str, tokens: list[Token]) -> "Source":
        source = Source("", "", line_starts_of(whole), [])
        is_directive = False
        ends = [*(start for _, start in tokens[1:]), len(whole)]
        for (kind, start), end in zip(tokens, ends):
            spelling = blank(whole[start:end]) if kind == "comment" else whole[start:end]
            if kind == "unknown" and "\n" in spelling.replace("\\\r\n", "").replace("\\\n", ""):
                is_directive = False
            if kind == "hash" and not is_directive:
                is_directive = True
                source.directives.append((start, end))
            if is_directive:
                source.directives[-1] = (source.directives[-1][0], end)
            is_literal = kind.endswith(("_literal", "_constant"))
            source.text += spelling
            source.shape += (blank(spelling) if is_directive
                             else re.sub(r"[^\n]", "_", spelling) if is_literal else spelling)
        return source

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
        edges = [start for start, end in self.directives
                 if self.text[start:end].lstrip("# \t").startswith(("if", "el", "endif"))]
        kept = [self.line_starts[line - 1] for line in compiled_lines
                if line < len(self.line_starts)]
        for start, end in zip([0, *edges], [*edges, len(self.text)]):
            if not any(start <= offset < end for offset in kept):
                self.not_compiled |= bits((start, end))


def output_of(*command: str | Path) -> str:
    return os.fsdecode(subprocess.run(command, check=True, capture_output=True).stdout)


def lexed(files: list[Path]) -> dict[Path, Source]:
    """By one run of clang, on all of them end to end. White space is a token too."""
    texts = [read_header(file).replace("\xef\xbb\xbf", "   ", 1) for file in files]
    whole = "\n;".join(texts)  # the semicolon ends a token between any two
    dump = subprocess.run(["clang++", "-xc++", "-std=c++20", "-fsyntax-only", "-Xclang",
                           "-dump-raw-tokens", "-"], input=whole.encode("latin-1"),
                          capture_output=True, check=True).stderr.decode("latin-1")
    lines = line_starts_of(whole)
    tokens = [(kind, lines[int(line) - 1] + int(column) - 1)
              for kind, line, column in RAW_TOKEN.findall(dump)]
    starts = [start for _, start in tokens]
    sources, first = {}, 0
    for file, text in zip(files, texts):
        own = tokens[bisect_left(starts, first):bisect_left(starts, first + len(text))]
        sources[file] = Source.of(text, [(kind, start - first) for kind, start in own])
        first += len(text) + 2
    return sources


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
    sources = lexed([file for file in sorted((kernel / "ctlpool").rglob("*"))
                     if file.suffix in (".hpp", ".h") or file in compiled])
    for file, source in sources.items():
        source.mark_not_compiled(compiled.get(file, set()))
    for file, start in matches(kernel, unit, sources, BLOCKS):
        sources[file].blocks.add(sources[file].span_from(start, "};"))
    if not any(source.blocks for source in sources.values()):
        raise ValueError("clang-query found no function in the kernel")
    return sources
