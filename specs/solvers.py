# SPDX-License-Identifier: MIT
"""Puts questions about the files in proof/ to an SMT solver."""

import subprocess
from pathlib import Path

from evidence import Failed

COMMANDS = {
    "z3": ["z3", "-in", "-T:120"],  # with quantifiers, a wrong invariant may get no answer
    # Told that there are no quantifiers, it is twice as fast.
    "cvc5": ["cvc5", "--lang=smt2", "--incremental", "--force-logic=QF_UFDTLIA"],
}


def definitions(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "proof" / f"{name}.smt2").read_text()
                     for name in names)


def expect(answer: str, given: str, formulas: dict[str, str], solver: str = "z3") -> int:
    """Fails unless each formula, with what is given, gets `answer`. Returns how many there are."""
    script = [given, *(f"(push 1) (assert {each}) (check-sat) (pop 1)"
                       for each in formulas.values())]
    run = subprocess.run(COMMANDS[solver], input="\n".join(script), text=True, capture_output=True)
    answers = run.stdout.splitlines()
    if run.returncode != 0 or not formulas or len(answers) != len(formulas):
        odd = [line for line in answers if line not in ("sat", "unsat")]
        raise Failed(f"{solver} did not answer {len(formulas)} questions: {odd[:3]} {run.stderr}")
    wrong = [f"{name}: {got}" for name, got in zip(formulas, answers) if got != answer]
    if wrong:
        raise Failed(f"expected {answer} of {solver}, but " + "; ".join(wrong))
    return len(formulas)
