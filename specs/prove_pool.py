# SPDX-License-Identifier: MIT
"""Has z3 and cvc5 check the inductive proof in proof/pool_*.smt2, and that it is not empty."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from evidence import Failed, Fields
from smt_evaluator import Evaluator, parse
from solvers import definitions, expect
from subjects import SPECS
from tla_meaning import Meaning, Members, Term
from tla_syntax import Module

PROMISES = ["OneFate", "HasCause", "NoStranding", "Drains", "Terminates"]
INVARIANTS = ["OneFate", "NoStranding", "Drains", "TerminatesAtRest", "AllAreSettled"]
BOUNDS = {"submitters": "any", "workers": "any", "tasks": "any", "failed starts": "any"}
FILES = definitions("pool_state", "pool_steps", "pool_invariant")
ACTIONS = re.findall(r"^\(define-fun do-(\w+)", FILES, re.MULTILINE)
[KINDS] = ([kind for [kind] in form[2]] for form in parse(FILES) if form[1] == "Kind")


def restated(name: str, renaming: dict[str, str]) -> str:
    """A definition again, of other variables.

    They are not parameters, since z3 4.8 then takes time exponential in the number of `ite`s.
    """
    [text] = re.findall(rf"^\(define-fun {name} .*\n(?: .*\n|\n)*", FILES, re.MULTILINE)
    return re.sub(r"[\w+-]+", lambda word: renaming.get(word[0], word[0]), text)


def promised(*names: str) -> str:
    """Those formulas of Pool.tla, as definitions in the proof's terms."""
    terms = {name: Term(name, sort) for command, name, *rest in parse(FILES)
             if command == "define-fun" and not rest[0] for sort in rest[1:2]}
    any_one = Members([("true", Term("0", "Int"))])
    meaning = Meaning(Module(SPECS / "Pool.tla"), terms | {"Tasks": any_one, "Movers": any_one})
    return "\n".join(f"(define-fun {name} () Bool {meaning.formula(name)})" for name in names)


AFTER = {name: f"{name}+" for name in ("Inv", "heads", "pool", "task", "me", "peer")}
DEFINED = "\n".join([FILES, promised(*INVARIANTS, "HasCause"),
                     restated("heads", AFTER), restated("Inv", AFTER),
                     restated("Crowd", {"Crowd": "LargerCrowd", "others": "heads"})])
NO_OTHERS = "(and " + " ".join(f"(= (others {kind}) 0)" for kind in KINDS) + ")"
INIT = f"""(and (= pool (make-pool RUNNING 0 0 false)) (= task (make-task unborn 0))
                (= me nobody) (= peer nobody) {NO_OTHERS})"""
BREAKS_INV = "(not (and Inv+ HasCause))"
# Steps of a pool that keeps every other promise by running nothing.
USELESS = {
    "shutdown drops the queue": "(and (from CloseQueue) (evicts cancelled) (to CloseQueue))",
    "a worker drops its task": "(and (from TaskDone) (settles cancelled) works-on)",
    "a task is cancelled in place of a start":
        "(and (from ReserveRead) (for? me for-queue) (evicts cancelled) (on-to ReserveRead))",
    "a task is refused unoffered": "(and (from Offer) (in RUNNING) (settles refused) ends)",
}


def rule_is(jdk: bool) -> str:
    return "jdk-rule" if jdk else "(not jdk-rule)"


def given(*facts: str, jdk: bool = False) -> str:
    return f"{DEFINED} (assert (and {rule_is(jdk)} Crowd Inv {' '.join(facts)}))"


def induction(solver: str) -> Fields:
    """Crowd by induction on the threads, Inv by induction on the steps, and then the promises."""
    idle_counts = " ".join(f"(counts-among {kind} nobody)" for kind in KINDS)
    theorems = expect("unsat", DEFINED, {
        "no threads are a Crowd": f"(and {NO_OTHERS} (not Crowd))",
        "a Crowd and one more thread are a Crowd":
            "(and Crowd (WellFormed me) (= peer nobody) (not LargerCrowd))",
        "idle threads add to no count": f"(or {idle_counts})",
        "Init implies Inv": f"(and {INIT} (not Inv))",
    }, solver)
    theorems += expect("unsat", given(BREAKS_INV),
                       {f"{action} keeps Inv": f"do-{action}" for action in ACTIONS}, solver)
    theorems += expect("unsat", given(),
                       {f"Inv implies {name}": f"(not {name})" for name in INVARIANTS}, solver)
    return {"bounds": BOUNDS, "counts": {"theorems": theorems}, "note": f"checked by {solver}"}


def premises() -> Fields:
    """No theorem holds only because its premise cannot, no promise holds without Inv, and a pool
    that runs nothing breaks one."""
    examples = {"Init": INIT} | {action: f"do-{action}" for action in ACTIONS}
    examples["a crowd at rest, with a backlog"] = "(and AtRest work (> (others busy) 1000000))"
    examples["at rest, and terminated"] = "(and AtRest (in TERMINATED))"
    count = expect("sat", given(), examples)
    count += expect("sat", f"{DEFINED} (assert (and Crowd (WellFormed me) (WellFormed peer)))",
                    {name: f"(not {name})" for name in [*INVARIANTS, "HasCause"]})
    count += expect("sat", given("(not HasCause)"), USELESS)
    return {"bounds": BOUNDS, "counts": {"premises": count}}


# The kinds that the steps or the promises mention. The others are only the invariant's.
TWINS_KINDS = ("listed", "searchers", "parking", "restless", "busy", "evictors")


class Step(NamedTuple):
    """A transition of the explorer's, in the proof's terms."""

    action: str
    jdk: bool
    others: dict[str, int]  # only the kinds that a step may read
    values: dict[str, str]  # of each variable
    twin_says: dict[str, str]  # of each thread: a digit for each of TWINS_KINDS

    def formula(self) -> str:
        facts = [f"(= (others {kind}) {count})" for kind, count in self.others.items()]
        facts += [f"(= {name} {value})" for name, value in self.values.items()]
        return f"(and do-{self.action} {rule_is(self.jdk)} {' '.join(facts)})"


def steps_in(printed: str) -> Iterator[Step]:
    for line in printed.splitlines():
        proof, action, others, *parts = line.split("\t")
        if proof != "pool":
            continue
        jdk, *counts = map(int, others.split())
        step = Step(action, bool(jdk), dict(zip(TWINS_KINDS, counts)), {}, {})
        for mark, half in (("", parts[:6]), ("+", parts[6:])):
            pool, task, me, of_me, peer, of_peer = half
            step.values.update({f"pool{mark}": pool, f"task{mark}": task,
                                f"me{mark}": me, f"peer{mark}": peer})
            step.twin_says.update({me: of_me, peer: of_peer})
        yield step


def refused(steps: list[Step]) -> list[Step]:
    """Those that the proof does not allow, or in which it misjudges a thread."""
    proof = Evaluator(FILES)
    allows = {action: proof.compile(f"do-{action}") for action in ACTIONS}

    @cache
    def value_of(term: str) -> Any:
        return proof.compile(term)()

    @cache
    def proof_says(thread: str) -> str:
        verdicts = (value_of(f"(counts-among {kind} {thread})") for kind in TWINS_KINDS)
        return "".join(str(int(verdict)) for verdict in verdicts)

    def is_allowed(step: Step) -> bool:
        proof.assign("jdk-rule", step.jdk)
        proof.assign("uninvolved", step.others.__getitem__)
        for name, value in step.values.items():
            proof.assign(name, value_of(value))
        return (step.action in allows and allows[step.action]()
                and all(proof_says(thread) == says for thread, says in step.twin_says.items()))

    return [step for step in steps if not is_allowed(step)]


def follow(printed: str) -> Fields:
    """Each step that the explorer printed is one of the proof's. z3 rechecks one of each action."""
    steps = list(steps_in(printed))
    if wrong := refused(steps):
        raise Failed(f"the pool's proof lacks {len(wrong)} of the explorer's steps, "
                     f"such as {wrong[0].formula()}, where the twin says {wrong[0].twin_says}")
    samples = {step.action: step.formula() for step in steps}
    expect("sat", FILES, samples)
    return {"pool steps": len(steps), "actions": len(samples)}


def jdk_rule(printed: str) -> Fields:
    """The proof fails under the JDK's rule, and no other invariant would mend it.

    The explorer's search for a stranded task takes only steps that the proof then allows.
    """
    for solver in ("z3", "cvc5"):
        expect("sat", given(BREAKS_INV, jdk=True), {"GiveBack breaks Inv": "do-GiveBack"}, solver)
    steps = list(steps_in(printed))
    if wrong := refused(steps):
        raise Failed(f"under the JDK's rule the proof lacks {wrong[0].formula()}")
    not_ours = refused([step._replace(jdk=False) for step in steps])
    if {step.action for step in not_ours} != {"GiveBack"}:
        raise Failed("under our rule, the proof must refuse the JDK's GiveBack and nothing else")
    expect("unsat", FILES, {step.formula(): step.formula() for step in not_ours})
    return {"bounds": BOUNDS, "counts": {"steps": len(steps), "refused by our rule": len(not_ours)},
            "note": "with the JDK's rule, the check is that the proof fails"}
