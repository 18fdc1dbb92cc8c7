# SPDX-License-Identifier: MIT
"""Has z3 check the inductive proof in proof/word.smt2, and that the proof is not empty."""

import solvers
from evidence import Fields

PROMISES = ["StateRises", "CountExact", "WithinMax"]
ACTIONS = ["ReserveCas", "GiveBack", "RetireCas", "AdvanceCas", "TidyCas", "Terminate"]
UNKNOWNS = """(declare-const s State) (declare-const t State)
              (declare-const seen Bits) (declare-const bound Bits)"""
BOUNDS = {"threads": "any", "word bits": 32}

# What is lost when one action's CAS becomes a plain store of a value computed from a stale read.
NEEDS_ITS_CAS = {
    "ReserveCas": ["StateRises", "CountExact", "WithinMax"],
    "RetireCas": ["StateRises", "CountExact", "WithinMax"],
    "AdvanceCas": ["StateRises", "CountExact"],
    "TidyCas": ["StateRises", "CountExact", "HookOnce"],
}


def step(action: str) -> str:
    return f"(and (Inv s) ({action} s t seen bound))"


def goals(action: str) -> dict[str, str]:
    return {
        "Inv": "(Inv t)",
        "StateRises": "(StateRises s t)",
        "CountExact": "(CountExact s t)",
        "WithinMax": f"(WithinMax s t bound {str(action == 'RetireCas').lower()})",
        "HookOnce": "(HookOnce s t)",
    }


def counterexample(action: str, goal: str) -> str:
    return f"(and {step(action)} (not {goals(action)[goal]}))"


def expect(answer: str, formulas: dict[str, str], broken: str = "") -> int:
    given = f'{solvers.definitions("word")} {UNKNOWNS} (assert (= broken "{broken}"))'
    return solvers.expect(answer, given, formulas)


def induction() -> Fields:
    """Init implies Inv, and every action from Inv keeps Inv and each promise."""
    refutations = {"Init implies Inv": "(and (Init s) (not (Inv s)))"}
    for action in ACTIONS:
        for goal in goals(action):
            refutations[f"{action} keeps {goal}"] = counterexample(action, goal)
    return {"bounds": BOUNDS, "counts": {"theorems": expect("unsat", refutations)}}


def premises() -> Fields:
    """No theorem holds only because its premise cannot."""
    examples = {"Init": "(Init s)"} | {action: step(action) for action in ACTIONS}
    examples["the last permit"] = f"(and {step('ReserveCas')} (= (held t) mask))"
    return {"bounds": BOUNDS, "counts": {"premises": expect("sat", examples)}}


def broken_cas() -> Fields:
    """The proof fails without each CAS."""
    found = 0
    for action, lost in NEEDS_ITS_CAS.items():
        breaks = {f"a broken {action} loses {goal}": counterexample(action, goal) for goal in lost}
        found += expect("sat", breaks, broken=action)
    return {"bounds": BOUNDS, "counts": {"counterexamples": found}}


def follow(printed: str) -> Fields:
    """Inv holds in each state that the explorer printed, and each change is a step of the proof."""
    states: dict[str, str] = {}
    steps: dict[str, str] = {}
    for line in printed.splitlines():
        proof, action, *numbers = line.split("\t")
        if proof != "word":
            continue
        fields = [f"(_ bv{number} 32)" for number in numbers]
        before, after = (f"(make-state {' '.join(half)})" for half in (fields[:4], fields[4:]))
        states |= {state: f"(Inv {state})" for state in (before, after)}
        steps[line] = f"({action} {before} {after} seen bound)"
    return {"projected states": expect("sat", states), "projected steps": expect("sat", steps)}
