# SPDX-License-Identifier: MIT
"""Decides whether a mutant is caught by its model or its test, for its reason."""

import os
import subprocess
import time
from pathlib import Path

from catalogue import Mutant, Problem
from catalogue_places import locate, one_line, plant_one
from catalogue_programs import Fields, Toolchain, race_of, run_models


def print_edits(mutant: Mutant, kernel: Path) -> None:
    print(f"{mutant.name}: {one_line(mutant.mistake)}")
    for place in locate(mutant, kernel):
        print(f"  {place.edit.file}:{place.line}\n  - {one_line(place.edit.old)}\n"
              f"  + {one_line(place.edit.new)}")


def build_alone(mutant: Mutant, toolchain: Toolchain, folder: Path) -> Path:
    plant_one(mutant, toolchain.kernel, folder / "kernel")
    toolchain.build(folder / "models", folder / "kernel", [race_of(mutant.model)])
    return folder / "models"


def variables(mutant: Mutant) -> dict[str, str]:
    return {"CTLPOOL_REFINE": "1"} if mutant.promise == "Refinement" else {}


def require_clean_pass(mutant: Mutant, switched: Path) -> None:
    [result], output = run_models(switched, mutant.model, mutant.preemptions, **variables(mutant))
    if result["verdict"] != "pass":
        raise Problem(f"model.{mutant.model} fails with no mutant planted:\n{output}")


def conclusion(mutant: Mutant, example: Fields | None) -> str:
    check = mutant.check
    if example is None:
        if not mutant.survives:
            raise Problem(f"It survives {check} within {mutant.preemptions} preemptions.")
        return f"It survives {check}, as listed. {one_line(mutant.survives)}"
    found = f"{example['promise']}: {example['message']}"
    if mutant.survives:
        raise Problem(f"It is listed as a survivor, but {check} catches it ({found}).")
    if example["promise"] != mutant.promise or mutant.reason not in example["message"]:
        raise Problem(f"{check} fails for another reason. Expected {mutant.promise}: "
                      f"{mutant.reason}. Found {found}.")
    return f"Caught by {check}."


def by_model(mutant: Mutant, toolchain: Toolchain, switched: Path, alone: bool,
             entry: Fields) -> str:
    require_clean_pass(mutant, switched)
    program = switched
    if alone or mutant.alone:
        program = build_alone(mutant, toolchain, switched.parent / "alone" / mutant.name)
    chosen = variables(mutant) | {"CTLPOOL_MUTANT": mutant.name}
    [result], output = run_models(program, mutant.model, mutant.preemptions, **chosen)
    settings = " ".join(f"{name}={value}" for name, value in chosen.items())
    print("\n" + output.replace("Replay: ", f"Replay: {settings} "))
    entry |= {"bounds": result["bounds"], "counts": {"executions": result["counts"]["executions"]}}
    example = result.get("counterexample")
    if example:
        entry["counterexample"] = example | {"replay": f"./run verify mutant.{mutant.name}"}
    return conclusion(mutant, example)


def by_test(mutant: Mutant, tests: Path) -> str:
    clean, planted = (subprocess.run([tests, f"[{mutant.test}]"], text=True, capture_output=True,
                                     env=os.environ | {"CTLPOOL_MUTANT": name})
                      for name in ("", mutant.name))
    if clean.returncode != 0:
        raise Problem(f"{mutant.check} fails with no mutant planted:\n{clean.stdout}")
    print(planted.stdout)
    if planted.returncode == 0:
        raise Problem(f"It survives {mutant.check}.")
    if mutant.reason not in planted.stdout:
        raise Problem(f"{mutant.check} fails for another reason. Expected: {mutant.reason}.")
    return f"Caught by {mutant.check}."


def judge(mutant: Mutant, toolchain: Toolchain, switched: Path, alone: bool) -> Fields:
    """Prints what happens, and returns it as evidence."""
    start = time.monotonic()
    entry: Fields = {"kind": "mutant", "name": mutant.name, "bounds": {}, "counts": {},
                     "promises": [mutant.promise], "check": mutant.check}
    try:
        print_edits(mutant, toolchain.kernel)
        words = (by_test(mutant, switched) if mutant.test
                 else by_model(mutant, toolchain, switched, alone, entry))
        verdict = "pass"
    except Problem as problem:
        verdict, words = "fail", str(problem)
    print(f"{verdict}: {words}")
    return entry | {"verdict": verdict, "note": f"{one_line(mutant.mistake)} {words}",
                    "seconds": round(time.monotonic() - start, 3)}
