# SPDX-License-Identifier: MIT
"""Parses the part of TLA+ that the proved formulas use, and raises an error at anything else."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from evidence import Failed

Tree = tuple[Any, ...]  # an operator, and then its operands

TOKEN = re.compile(r'"[^"]*"|\]_|\w+|/\\|\\/|\\[A-Za-z]+|\[\]|\|->|<=>|[-=]>|[<>=]=|<<|>>|\.\.|\S')
COMMENT = re.compile(r"\(\*.*?\*\)|\\\*[^\n]*|^(----|====)[^\n]*", re.DOTALL | re.MULTILINE)
DEFINITION = re.compile(r"^(\w+)(?:\((.*?)\))? ==(.*\n(?: .*\n|\n)*)", re.MULTILINE)
BINDING = {"=>": 1, "<=>": 2, "/\\": 3, "\\/": 3, "=": 5, "#": 5, "<": 5, "<=": 5, ">": 5, ">=": 5,
           "\\in": 5, "\\cup": 8, "..": 9, "+": 10, "-": 10}
ABOVE_NOT, ABOVE_ALL = 4, 11


class Token(NamedTuple):
    text: str
    column: int


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [Token(found[0], found.start()) for line in text.splitlines()
                       for found in TOKEN.finditer(line)][::-1]
        self.fence = -1  # the column of the innermost bullet, which ends an item

    def peek(self) -> str:
        return self.tokens[-1].text if self.tokens and self.tokens[-1].column > self.fence else ""

    def takes(self, text: str) -> bool:
        return self.peek() == text and bool(self.tokens.pop())

    def take(self, text: str = "") -> str:
        if not self.peek() or (text and self.peek() != text):
            raise Failed(f"expected {text or 'more'} in the TLA+, not {self.peek() or 'none'}")
        return self.tokens.pop().text

    def after(self, text: str) -> Tree:
        self.take(text)
        return self.expression()

    def listed(self, item: Callable[[], Any], end: str, between: str = ",") -> list[Any]:
        items = [item()]
        while self.takes(between):
            items.append(item())
        if end:
            self.take(end)
        return items

    def whole(self) -> Tree:
        tree = self.expression()
        if self.tokens:
            raise Failed(f"the proof cannot read {self.tokens[-1].text} in the TLA+")
        return tree

    def expression(self, above: int = 0) -> Tree:
        left = self.with_suffixes(self.primary())
        while BINDING.get(self.peek(), 0) > above:
            operator = self.take()
            left = (operator, left, self.expression(BINDING[operator]))
        return left

    def selector(self) -> Tree | str | None:
        """A field's name, or an argument."""
        if self.takes("."):
            return self.take()
        return self.listed(self.expression, "]", between="]]")[0] if self.takes("[") else None

    def with_suffixes(self, tree: Tree) -> Tree:
        while True:
            if self.takes("'"):
                tree = ("'", tree)
            elif selector := self.selector():
                tree = ("select", tree, selector)
            else:
                return tree

    def primary(self) -> Tree:
        if self.peek() in ("/\\", "\\/"):
            return self.bullets()
        match word := self.take():
            case "(":
                return ("()", *self.listed(self.expression, ")"))
            case "{" | "<<":
                return (word, *self.listed(self.expression, "}" if word == "{" else ">>"))
            case "~" | "UNCHANGED":
                return (word, self.expression(ABOVE_NOT if word == "~" else ABOVE_ALL))
            case "IF":
                return ("IF", self.expression(), self.after("THEN"), self.after("ELSE"))
            case "CASE":
                arms = self.listed(lambda: (self.expression(), self.after("->")), "", "[]")
                return ("CASE", *arms)
            case "\\A" | "\\E":
                binders = self.listed(lambda: (self.take(), self.after("\\in")), ":")
                return (word, binders, self.expression())
            case "[]":  # [][step]_variables
                return ("[]", self.after("["), self.take("]_") and self.take())
            case "[":
                return self.in_brackets()
        if word[0] == '"' or word.isdigit():
            return ("literal", word)
        return ("name", word, self.listed(self.expression, ")") if self.takes("(") else [])

    def bullets(self) -> Tree:
        bullet, outer = self.tokens[-1], self.fence
        items = []
        while self.tokens and self.tokens[-1] == bullet:
            self.fence = self.tokens.pop().column
            items.append(self.expression())
        self.fence = outer
        return (bullet.text, *items)

    def change(self) -> tuple[list[Tree | str], Tree]:
        self.take("!")
        return list(iter(self.selector, None)), self.after("=")

    def in_brackets(self) -> Tree:
        if self.tokens[-2].text == "|->":
            return ("record", *self.listed(lambda: (self.take(), self.after("|->")), "]"))
        if self.tokens[-2].text == "\\in":
            return ("function", self.take(), self.after("\\in"), self.after("|->"), self.take("]"))
        changed = self.expression()
        self.take("EXCEPT")
        return ("EXCEPT", changed, *self.listed(self.change, "]"))


class Module:
    """The definitions of some files, of which a later one may replace an earlier one's."""

    def __init__(self, *files: Path, edit: tuple[str, str] = ("", "")) -> None:
        text = COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]),
                           "\n".join(file.read_text() for file in files).replace(*edit))
        self.strings = sorted(set(re.findall(r'"(\w+)"', text)))
        self._definitions = {
            found[1]: (re.findall(r"\b(?!_\b)\w+", found[2] or ""),
                       " " * (found.start(3) - found.start()) + found[3])
            for found in DEFINITION.finditer(text)}
        self._trees: dict[str, Tree] = {}

    def definition(self, name: str) -> tuple[list[str], Tree]:
        """Its parameters and its body."""
        if name not in self._definitions:
            raise Failed(f"the proof has no meaning for {name}")
        parameters, text = self._definitions[name]
        if name not in self._trees:
            self._trees[name] = Parser(text).whole()
        return parameters, self._trees[name]
