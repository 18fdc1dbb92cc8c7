# SPDX-License-Identifier: MIT
"""Proves the promises of Futures.tla and Waits.tla for any number of threads, from their own text
and an inductive invariant in proof/."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import graph
from evidence import Failed, Fields
from solvers import expect
from subjects import SPECS, SUBJECTS, Subject
from tla_meaning import Function, Meaning, Term, Value, equal, joined, literal, truth
from tla_syntax import Module, Parser

NEXT = r"\E t \in 1 .. Threads : \E action \in Actions : Does(t, action)"
SAMPLES = 3  # of each action in each configuration


def unknown(name: str, like: Value, index: Term | None = None) -> Value:
    """A variable that has the shape of a value, with a name of the solver's for each leaf."""
    if isinstance(like, dict):
        return {field: unknown(f"{name}.{field}", like[field], index) for field in like}
    if isinstance(like, Function):
        return Function(like.domain, lambda index: unknown(name, like.at(index), index))
    return Term(f"({name} {index.text})" if index else name, like.sort)


def leaves(value: Value, indices: Callable[[Function], range]) -> Iterator[Term]:
    """In the order in which graph.py flattens a state."""
    if isinstance(value, dict):
        parts = [value[field] for field in sorted(value)]
    elif isinstance(value, Function):
        parts = [value.at(literal(str(index))) for index in indices(value)]
    else:
        yield value
        return
    for part in parts:
        yield from leaves(part, indices)


class Theory:
    """A spec with its invariant, as the solver knows it. With `sizes` it has no quantifiers, and a
    solver soon finds its models."""

    def __init__(self, spec: Subject, sorts: dict[str, str], sizes: dict[str, str],
                 edit: tuple[str, str] = ("", "")) -> None:
        module = Module(*spec.modules, SPECS / "proof" / f"{spec.root}Invariant.tla", edit=edit)
        if module.definition("Next")[1] != Parser(NEXT).whole():
            raise Failed(f"the proof takes Next to be {NEXT}")
        unknowns = {name: Term(name, sort) for name, sort in sorts.items()}
        constants = unknowns | {name: literal(sizes[name]) for name in sizes.keys() & sorts.keys()
                                if sorts[name] == "Int"}
        starts = {name: Meaning(module, constants).value(start, {})
                  for _, (_, name, _), start in module.definition("Init")[1][1:]}
        self.before = {name: unknown(f"the.{name}", start) for name, start in starts.items()}
        self.after = {f"{name}+": unknown(f"next.{name}", start) for name, start in starts.items()}
        self.formula = Meaning(module, constants | self.before | self.after).formula
        self.actions = [name.text for _, name in Meaning(module, {}).named("Actions", [], {}).items]
        words = " ".join(f"({word})" for word in module.strings)
        lines = [f"(declare-datatype Text ({words}))", "(declare-const mover Int)"]
        for state in (unknowns, self.before, self.after):
            for leaf in leaves(state, lambda _: range(1, 2)):
                name, *index = leaf.text.strip("()").split()
                lines.append(f"(declare-fun {name} ({'Int' * len(index)}) {leaf.sort})")
        self.declared = "\n".join([*lines, f"(assert {self.formula('Assumed')})"])

    def step(self, action: str) -> str:
        return self.formula(f't \\in 1 .. Threads /\\ Does(t, "{action}")', t=Term("mover", "Int"))


def is_in(state: dict[str, Value], text: str) -> str:
    """That the variables have the values of a state that the twin has printed."""
    known = leaves(state, lambda function: range(1, int(function.domain.high.text) + 1))
    words = [word for word in text.split() if word not in "[]"]
    return joined("and", [
        equal(leaf, truth(("false", "true")[int(word)]) if leaf.sort == "Bool" else literal(word))
        for leaf, word in zip(known, words, strict=True)])


@dataclass(frozen=True)
class Proof:
    spec: Subject
    constants: dict[str, str]  # the sort of each that the invariant's module does not define

    @property
    def promises(self) -> list[str]:
        return sorted({fault.promise for fault in self.spec.faults.values()})

    def kept_by_a_step(self, theory: Theory) -> str:
        return theory.formula(" /\\ ".join(["Inv'", *sorted(self.spec.temporal)]))

    def induction(self) -> Fields:
        theory = Theory(self.spec, self.constants, {})
        holds = theory.formula
        denials = {"Init implies Inv": holds("Init /\\ ~Inv")}
        denials |= {f"Inv implies {name}": holds(f"Inv /\\ ~{name}")
                    for name in sorted(self.spec.formulas - self.spec.temporal)}
        breaks = f"(and {holds('Inv')} (not {self.kept_by_a_step(theory)}))"
        denials |= {f"{action} keeps Inv": f"(and {theory.step(action)} {breaks})"
                    for action in theory.actions}
        expect("unsat", theory.declared, denials)
        bounds = {name.lower(): "any" for name, sort in self.constants.items() if sort == "Int"}
        return {"bounds": bounds, "counts": {"theorems": len(denials)},
                "note": "checked by z3"}

    def follow(self, explorer: list[str], config: Path) -> set[str]:
        """Some transitions of the twin's keep Inv and are the solver's. Returns their actions."""
        constants, found = graph.constants_of(explorer, config), graph.from_twin(explorer, config)
        theory = Theory(self.spec, self.constants, constants)
        random.Random(1).shuffle(found.steps)
        steps = {}
        for action in theory.actions:
            for start, end, thread, _ in [it for it in found.steps if it[-1] == action][:SAMPLES]:
                steps[f"{config.stem}: {action} from state {start} to {end}"] = joined("and", [
                    f"(= mover {thread})", theory.step(action), theory.formula("Inv"),
                    *(f"(= {name} {constants[name].lower()})" for name in self.constants),
                    is_in(theory.before, found.states[start]),
                    is_in(theory.after, found.states[end])])
        expect("sat", theory.declared, steps)
        return {step[-1] for step in found.steps}

    def premises(self, explorer: Callable[[], str]) -> Fields:
        """Each action can be taken, as in the twin, and each wrong one spoils the induction."""
        taken = set().union(*(self.follow(self.spec.command(explorer()), config)
                              for config in self.spec.configs))
        for name, fault in self.spec.faults.items():
            wrong = Theory(self.spec, self.constants, dict.fromkeys(self.constants, "2"),
                           (fault.right, fault.wrong))
            if untaken := set(wrong.actions) - taken:
                raise Failed(f"no configuration takes {', '.join(sorted(untaken))}")
            step = wrong.formula("Inv /\\ Next")
            breaks = f"(and {step} (not {self.kept_by_a_step(wrong)}))"
            expect("sat", wrong.declared, {name: breaks})
        return {"counts": {"actions": len(taken), "wrong actions": len(self.spec.faults)}}


PROOFS = {
    "futures": Proof(SUBJECTS["futures"],
                     {"Threads": "Int", "Periodic": "Bool", "Composed": "Bool"}),
    "waits": Proof(SUBJECTS["waits"], {"Threads": "Int", "Followers": "Int"}),
}
