# SPDX-License-Identifier: MIT
"""Has z3 check the inductive proof in proof/word.smt2, and that the proof is not empty."""

import argparse
import subprocess
from pathlib import Path

from evidence import Failed, Fields, run_check

DEFINITIONS = Path(__file__).parent / "proof" / "word.smt2"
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
    """Fails unless z3 gives `answer` for every formula. Returns how many there are."""
    script = [DEFINITIONS.read_text(), UNKNOWNS, f'(assert (= broken "{broken}"))']
    script += [f"(push) (assert {formula}) (check-sat) (pop)" for formula in formulas.values()]
    z3 = subprocess.run(["z3", "-in"], input="\n".join(script), text=True, capture_output=True)
    answers = z3.stdout.splitlines()
    if z3.returncode != 0 or not formulas or len(answers) != len(formulas):
        raise Failed(f"z3 did not answer {len(formulas)} questions: {z3.stdout}{z3.stderr}")
    wrong = [f"{name}: {got}" for name, got in zip(formulas, answers) if got != answer]
    if wrong:
        raise Failed(f"expected {answer}, but " + "; ".join(wrong))
    return len(formulas)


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


def explored(explorer: list[str]) -> Fields:
    """Inv holds in every state that the explorer reaches, and each change is a step of the proof.

    The explorer prints each distinct change once: the action, then the fields of two States.
    """
    run = subprocess.run(explorer, text=True, capture_output=True)
    if run.returncode != 0:
        raise Failed(f"the explorer failed: {run.stdout}{run.stderr}")
    states: dict[str, str] = {}
    steps: dict[str, str] = {}
    for line in run.stdout.splitlines():
        action, *numbers = line.split()
        fields = [f"(_ bv{number} 32)" for number in numbers]
        before, after = (f"(make-state {' '.join(half)})" for half in (fields[:4], fields[4:]))
        states |= {state: f"(Inv {state})" for state in (before, after)}
        steps[line] = f"({action} {before} {after} seen bound)"
    counts = {"projected states": expect("sat", states), "projected steps": expect("sat", steps)}
    configurations = sum(word.endswith(".cfg") for word in explorer)
    return {"bounds": {"configurations": configurations}, "counts": counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    checks = {
        "induction": induction,
        "premises": premises,
        "broken_cas": broken_cas,
        "explored": lambda: explored(arguments.explorer),
        "explored_deep": lambda: explored(arguments.explorer),
    }
    parser.add_argument("check", choices=list(checks))
    parser.add_argument("explorer", nargs=argparse.REMAINDER, help="the command, for `explored`")
    arguments: argparse.Namespace = parser.parse_args()
    proved = ["StateRises", "CountExact", "WithinMax"] if arguments.check == "induction" else []
    run_check("proof", arguments.check, proved, checks[arguments.check])


if __name__ == "__main__":
    main()
