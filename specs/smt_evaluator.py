# SPDX-License-Identifier: MIT
"""Evaluates SMT-LIB definitions on known values, many times faster than a solver does.

It translates to Python only what proof/pool_*.smt2 use, and raises an error at anything else.
"""

import re
from collections.abc import Callable
from typing import Any

Term = Any  # a word, or a list of terms

INFIX = {"and": "and", "or": "or", "=": "==", "+": "+", "-": "-",
         "<": "<", "<=": "<=", ">": ">", ">=": ">="}


def parse(text: str) -> list[Term]:
    stack: list[list[Term]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text)):
        if token == "(":
            stack.append([])
        else:
            term = stack.pop() if token == ")" else token
            stack[-1].append(term)
    [terms] = stack
    return terms


def python_name(word: str) -> str:
    return "_" + re.sub(r"[^A-Za-z0-9]", lambda sign: f"_{ord(sign[0])}_", word)


class Evaluator:
    def __init__(self, definitions: str) -> None:
        self._names: dict[str, Any] = {"_true": True, "_false": False}
        self._formulas: set[str] = set()  # defined with no parameters, so each use is a call
        for command, name, *rest in parse(definitions):
            if command == "define-fun":
                self.assign(name, self._function([each for each, _ in rest[0]], rest[2]))
                self._formulas |= set() if rest[0] else {name}
            elif command == "declare-datatype":
                for constructor, *fields in rest[0]:
                    self.assign(constructor, (lambda *values: values) if fields else constructor)
                    for index, (field, _) in enumerate(fields):
                        self.assign(field, lambda record, index=index: record[index])
            elif command not in ("declare-const", "declare-fun"):
                raise ValueError(f"cannot evaluate {command}")

    def assign(self, name: str, value: object) -> None:
        """Gives a value to something that is only declared."""
        self._names[python_name(name)] = value

    def compile(self, text: str) -> Callable[[], Any]:
        [term] = parse(text)
        return self._function([], term)

    def _function(self, parameters: list[str], body: Term) -> Callable[..., Any]:
        function: Callable[..., Any] = eval(self._lambda(parameters, body, set()), self._names)
        return function

    def _lambda(self, parameters: list[str], body: Term, local: set[str]) -> str:
        names = ", ".join(map(python_name, parameters))
        return f"(lambda {names}: {self._python(body, local | {*parameters})})"

    def _python(self, term: Term, local: set[str]) -> str:
        if isinstance(term, str):
            is_call = term in self._formulas and term not in local
            return term if term.isdigit() else python_name(term) + "()" * is_call
        head, *rest = term
        if head == "let":
            values = ", ".join(self._python(value, local) for _, value in rest[0])
            return f"{self._lambda([name for name, _ in rest[0]], rest[1], local)}({values})"
        if head == "match":
            subject = self._python(rest[0], local)
            cases = (f"{self._python(value, local)} if {subject} == {python_name(case)} else "
                     for case, value in rest[1])
            return f"({''.join(cases)}no_case_matches)"
        parts = [self._python(each, local) for each in rest]
        forms = {("not", 1): "(not {0})", ("-", 1): "(-{0})", ("=>", 2): "(not {0} or {1})",
                 ("distinct", 2): "({0} != {1})", ("ite", 3): "({1} if {0} else {2})"}
        if form := forms.get((head, len(parts))):
            return form.format(*parts)
        if head in INFIX:
            return "(" + f" {INFIX[head]} ".join(parts) + ")"
        return f"{python_name(head)}({', '.join(parts)})"
