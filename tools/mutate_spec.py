# SPDX-License-Identifier: MIT
"""Makes every mechanical mistake in the twins of the proved specs. Each must break a promise in
some configuration, or be listed in specs/harmless.toml with the reason."""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from mutation_excuses import read_reasons
from mutations import Mutation, splices_of
from planting import write_copy
from reports.entries import Check, conclude
from spec_mutations import spec_mutations

SPECS = Path(__file__).resolve().parents[1] / "specs"
HARMLESS = SPECS / "harmless.toml"
ACTIONS = [*(f"twin/{name}.hpp" for name in "admission control idle permits room worker".split()),
           "futures/actions.hpp", "waits/actions.hpp"]
CHECK = "mutant.spec"
SMALL = 10_000  # states; a mutant that is listed as harmless is tried on no more
UNDEFINED = 2  # the explorer's exit code, as when a sequence is empty or grows without end


def build(folder: Path, compiler: str, objects: list[str]) -> list[Mutation]:
    """An explorer with every mutant in it. Only the twins are compiled again."""
    folder.mkdir(parents=True, exist_ok=True)
    twins = [*SPECS.glob("twin/*.cpp"), *SPECS.glob("*/twin.cpp")]
    unit = folder / "twins.cpp"
    unit.write_text("".join(f'#include "{twin}"\n' for twin in twins))
    mutations = list(spec_mutations(SPECS, [SPECS / name for name in ACTIONS], unit))
    write_copy(SPECS, folder / "specs", splices_of(dict(enumerate(mutations))))
    unit.write_text("".join(f'#include "specs/{twin.relative_to(SPECS)}"\n' for twin in twins))
    subprocess.run([compiler, "-std=c++20", "-O1", "-w", unit, *objects, "-o", folder / "explore"],
                   check=True)
    return mutations


def explore(explorer: list[str | Path], spec: str, config: Path, mutant: str = "") -> Check:
    run = subprocess.run([*explorer, "--spec", spec, "--count", config], text=True,
                         capture_output=True, env=os.environ | {"CTLPOOL_MUTANT": mutant})
    if run.returncode == UNDEFINED:
        return {"broken": "the spec itself"}
    run.check_returncode()
    return dict(json.loads(run.stdout))


def sizes(explorer: Path, spec: str) -> dict[Path, int]:
    """The states of each configuration, the smallest first. The JDK's rule is left out."""
    folder = (SPECS if spec == "pool" else SPECS / spec) / "configs"
    configs = {*folder.glob("*.cfg"), *folder.glob("large/*.cfg")} - {folder / "jdk_rule.cfg"}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(configs, pool.map(partial(explore, [explorer], spec), configs)))
    if any("broken" in result for result in results.values()):
        conclude(CHECK, {"verdict": "fail", "note": f"{spec} breaks a promise with no mutant"})
    found = sorted((result["states"], config) for config, result in results.items())
    return {config: states for states, config in found}


def judge(explorer: Path, mutations: list[Mutation]) -> Check:
    reasons = read_reasons(HARMLESS)
    configs = {spec: sizes(explorer, spec) for spec in ("pool", "futures", "waits")}

    def is_caught(number: int, it: Mutation) -> bool:
        spec = it.file.partition("/")[0].replace("twin", "pool")
        for config, states in configs[spec].items():
            if it.name() in reasons and states > SMALL:
                break
            # One that needs ten times the spec's memory is taken to grow without end.
            limited: list[str | Path] = ["prlimit", f"--as={(64 << 20) + 2048 * states}", explorer]
            if broken := explore(limited, spec, config, str(number)).get("broken"):
                print(f"{it.name()}: breaks {broken} in {config.stem}", flush=True)
                return True
        print(f"{it.name()}: breaks nothing", flush=True)
        return False

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(is_caught, range(len(mutations)), mutations))
    survivors = {it.name() for it, caught in zip(mutations, outcomes) if not caught}
    problems = [f"is not listed, but survives: {name}" for name in survivors - set(reasons)]
    problems += [f"is listed, but is no survivor: {name}" for name in set(reasons) - survivors]
    counts = {"caught": len(mutations) - len(survivors), "harmless": len(survivors)}
    return {"verdict": "fail" if problems else "pass", "counts": counts,
            "note": "\n".join(sorted(problems)) or f"{counts['caught']} mutants of the spec break "
                    f"a promise, and {HARMLESS.name} explains the other {len(survivors)}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("compiler")
    parser.add_argument("objects", nargs="+", help="of the explorer, without the twins")
    arguments = parser.parse_args()
    mutations = build(arguments.folder, arguments.compiler, arguments.objects)
    conclude(CHECK, judge(arguments.folder / "explore", mutations))


if __name__ == "__main__":
    main()
