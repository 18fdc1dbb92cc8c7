# SPDX-License-Identifier: MIT
"""Turns a TLA+ formula into SMT-LIB, so that what is proved is the spec's own text."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple

from evidence import Failed
from tla_syntax import Module, Parser, Tree

Value = Any  # a Term, a dict for a record, a Function, or a set: Members or Range
Scope = dict[str, Value]  # under "'" it says whether this is the next state


class Term(NamedTuple):
    text: str
    sort: str
    is_literal: bool = False


class Members(NamedTuple):
    items: list[tuple[str, Value]]  # each with the condition on which it is one


class Range(NamedTuple):
    low: Term
    high: Term


class Function(NamedTuple):
    domain: Range
    at: Callable[[Term], Value]


def joined(operator: str, parts: list[str]) -> str:
    neutral, decisive = ("true", "false") if operator == "and" else ("false", "true")
    kept = [part for part in parts if part != neutral]
    if decisive in kept or len(kept) < 2:
        return decisive if decisive in kept else (kept or [neutral])[0]
    return f"({operator} {' '.join(kept)})"


def negated(formula: str) -> str:
    return {"true": "false", "false": "true"}.get(formula, f"(not {formula})")


def either(condition: str, yes: Value, no: Value) -> Value:
    if condition in ("true", "false") or yes == no:
        return no if condition == "false" else yes
    if isinstance(yes, dict):
        return {name: either(condition, yes[name], no[name]) for name in yes}
    if isinstance(yes, Function):
        return Function(yes.domain, lambda index: either(condition, yes.at(index), no.at(index)))
    if isinstance(yes, Members):
        return Members([(joined("and", [side, guard]), item) for side, members in
                        ((condition, yes), (negated(condition), no))
                        for guard, item in members.items])
    return Term(f"(ite {condition} {yes.text} {no.text})", yes.sort)


NUMBERS = count()


def quantified(is_all: bool, over: Members | Range, body: Callable[[Value], str]) -> str:
    def guarded(guard: str, item: Value) -> str:
        return joined("or" if is_all else "and", [negated(guard) if is_all else guard, body(item)])

    if isinstance(over, Range) and over.low.is_literal and over.high.is_literal:
        numbers = range(int(over.low.text), int(over.high.text) + 1)
        over = Members([("true", literal(str(number))) for number in numbers])
    if isinstance(over, Members):
        return joined("and" if is_all else "or", [guarded(*member) for member in over.items])
    index = Term(f"i{next(NUMBERS)}", "Int")
    return (f"({'forall' if is_all else 'exists'} (({index.text} Int)) "
            f"{guarded(within(index, over), index)})")


def within(item: Value, among: Members | Range) -> str:
    if isinstance(among, Range):
        return f"(<= {among.low.text} {item.text} {among.high.text})"
    return quantified(False, among, lambda member: equal(item, member))


def equal(left: Value, right: Value) -> str:
    if isinstance(left, dict):
        if left.keys() != right.keys():
            raise Failed(f"records differ in their fields: {sorted(left)}, {sorted(right)}")
        return joined("and", [equal(left[name], right[name]) for name in left])
    if isinstance(left, Function):
        return quantified(True, left.domain, lambda index: equal(left.at(index), right.at(index)))
    if left == right or (left.is_literal and right.is_literal):
        return "true" if left == right else "false"
    return f"(= {left.text} {right.text})"


def literal(text: str) -> Term:
    """A string is a constructor of the same name."""
    if text.isdigit():
        return Term(text, "Int", True)
    return Term(text.strip('"'), "Text", True)


def truth(formula: str) -> Term:
    return Term(formula, "Bool")


class Meaning:
    """`given` has each constant and variable, and whatever else the solver already knows by name.
    In the next state, NAME+ is taken if there is one."""

    def __init__(self, module: Module, given: Mapping[str, Value]) -> None:
        self.module = module
        self.given = {"TRUE": truth("true"), "FALSE": truth("false"), "OTHER": truth("true"),
                      **given}

    def formula(self, text: str, **scope: Value) -> str:
        return self.holds(Parser(text).whole(), scope)

    def holds(self, tree: Tree, scope: Scope) -> str:
        return str(self.value(tree, scope).text)

    def named(self, name: str, arguments: list[Tree], scope: Scope) -> Value:
        if name in scope:
            return self.named(scope[name], arguments, scope) if arguments else scope[name]
        if name in self.given:
            return self.given.get(name + "+" * ("'" in scope), self.given[name])
        parameters, body = self.module.definition(name)
        if len(parameters) != len(arguments):
            return name  # an operator that is passed to another
        inner = {parameter: self.value(argument, scope)
                 for parameter, argument in zip(parameters, arguments)}
        return self.value(body, inner | ({"'": True} if "'" in scope else {}))

    def changed(self, old: Value, path: list[Tree | str], new: Tree, scope: Scope) -> Value:
        if not path:
            return self.value(new, scope | {"@": old})
        if isinstance(path[0], str):
            return old | {path[0]: self.changed(old[path[0]], path[1:], new, scope)}
        place = self.value(path[0], scope)
        value = self.changed(old.at(place), path[1:], new, scope)
        return Function(old.domain, lambda index: either(equal(index, place), value, old.at(index)))

    def bound(self, is_all: bool, binders: list[Tree], body: Tree, scope: Scope) -> str:
        if not binders:
            return self.holds(body, scope)
        (name, over), *others = binders
        return quantified(is_all, self.value(over, scope),
                          lambda item: self.bound(is_all, others, body, scope | {name: item}))

    def chosen(self, arms: list[Tree], scope: Scope) -> Value:
        """The last arm of a CASE stands for all that the others leave."""
        (test, outcome), *others = arms
        condition = self.holds(test, scope) if others else "true"
        if condition in ("true", "false"):
            return self.value(outcome, scope) if condition == "true" else self.chosen(others, scope)
        return either(condition, self.value(outcome, scope), self.chosen(others, scope))

    def unchanged(self, tree: Tree, scope: Scope) -> str:
        parts = tree[1:] if tree[0] == "<<" else [tree]
        return joined("and", [self.holds(("=", ("'", part), part), scope) for part in parts])

    def value(self, tree: Tree, scope: Scope) -> Value:
        match tree:
            case ("literal", text):
                return literal(text)
            case ("name", name, arguments):
                return self.named(name, arguments, scope)
            case ("()", inner) | ("[]", inner, _):  # a step that changes nothing need not obey it
                return self.value(inner, scope)
            case ("'", inner):
                return self.value(inner, scope | {"'": True})
            case ("UNCHANGED", inner):
                return truth(self.unchanged(inner, scope))
            case ("select", whole, str(field)):
                return self.value(whole, scope)[field]
            case ("select", whole, index):
                return self.value(whole, scope).at(self.value(index, scope))
            case ("record", *fields):
                return {name: self.value(field, scope) for name, field in fields}
            case ("function", name, domain, body, _):
                return Function(self.value(domain, scope),
                                lambda index: self.value(body, scope | {name: index}))
            case ("EXCEPT", whole, *changes):
                result = self.value(whole, scope)
                for path, new in changes:
                    result = self.changed(result, path, new, scope)
                return result
            case ("IF", test, yes, no):
                return self.chosen([(test, yes), (test, no)], scope)
            case ("CASE", *arms):
                return self.chosen(arms, scope)
            case ("\\A" | "\\E" as quantifier, binders, body):
                return truth(self.bound(quantifier == "\\A", binders, body, scope))
        return applied(tree[0], [self.value(operand, scope) for operand in tree[1:]])


def applied(operator: str, values: list[Value]) -> Value:
    match operator, values:
        case ("{", _):
            return Members([("true", value) for value in values])
        case ("\\cup", [left, right]):
            return Members(left.items + right.items)
        case ("..", [low, high]):
            return Range(low, high)
        case ("\\in", [item, among]):
            return truth(within(item, among))
        case ("=" | "<=>", [left, right]):
            return truth(equal(left, right))
        case ("#", [left, right]):
            return truth(negated(equal(left, right)))
        case ("~", [only]):
            return truth(negated(only.text))
        case ("=>", [left, right]):
            return truth(joined("or", [negated(left.text), right.text]))
        case ("/\\" | "\\/", _):
            return truth(joined("and" if operator == "/\\" else "or", [it.text for it in values]))
        case ("-", [left, right]) if left.is_literal and right.is_literal:
            return literal(str(int(left.text) - int(right.text)))
        case ("+" | "-" | "<" | "<=" | ">" | ">=", [left, right]):
            return Term(f"({operator} {left.text} {right.text})",
                        "Int" if operator in "+-" else "Bool")
    raise Failed(f"the proof has no meaning for {operator}")
