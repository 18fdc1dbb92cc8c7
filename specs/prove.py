# SPDX-License-Identifier: MIT
"""Runs one check of the proofs without bounds."""

import argparse
from collections.abc import Callable
from functools import partial

import prove_module
import prove_pool
import prove_word
from evidence import Fields, output_of, run_check


def explored(explorer: list[str]) -> Fields:
    """Each transition that the explorer reaches is a step of both proofs."""
    steps = output_of(*explorer)
    counts = prove_word.follow(steps) | prove_pool.follow(steps)
    configurations = sum(word.endswith(".cfg") for word in explorer)
    return {"bounds": {"configurations": configurations}, "counts": counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    checks: dict[str, tuple[list[str], Callable[[], Fields]]] = {
        "induction": (prove_word.PROMISES, prove_word.induction),
        "premises": ([], prove_word.premises),
        "broken_cas": ([], prove_word.broken_cas),
        "pool": (prove_pool.PROMISES, lambda: prove_pool.induction("z3")),
        "pool_cvc5": (prove_pool.PROMISES, lambda: prove_pool.induction("cvc5")),
        "pool_premises": ([], prove_pool.premises),
        "pool_jdk_rule": ([], lambda: prove_pool.jdk_rule(output_of(*arguments.explorer))),
        "explored": ([], lambda: explored(arguments.explorer)),
        "explored_deep": ([], lambda: explored(arguments.explorer)),
    }
    for name, proof in prove_module.PROOFS.items():
        checks[name] = (proof.promises, proof.induction)
        checks[f"{name}_premises"] = ([], partial(proof.premises, lambda: arguments.explorer[0]))
    parser.add_argument("check", choices=list(checks))
    parser.add_argument("explorer", nargs=argparse.REMAINDER,
                        help="the command that prints the steps, for a check that follows them")
    arguments: argparse.Namespace = parser.parse_args()
    run_check("proof", arguments.check, *checks[arguments.check])


if __name__ == "__main__":
    main()
