# SPDX-License-Identifier: MIT
"""Plants a seeded sample of mechanical mistakes in a copy of the kernel, and says how many the
checks catch. A run that is stopped goes on where it was."""

import argparse
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import OWN_KERNEL, hash_headers
from reports.entries import Check, conclude
from mutation_excuses import reasons_for
from mutation_runs import Journal, tests_in
from mutations import Mutation, all_mutations, sample, splices_of
from planting import write_copy

CHECK = "mutant.mechanical"


def build(kernel: Path, folder: Path, numbered: dict[int, Mutation]) -> list[Mutation]:
    """Returns the mutants that do not compile. If there are none, the checks are built."""
    copy = folder / "kernel"
    write_copy(kernel / "ctlpool", copy / "ctlpool", splices_of(numbered))
    subprocess.run(["cmake", "-S", OWN_KERNEL.parent, "--preset=verify", "-B", folder / "checks",
                    "-DCMAKE_CXX_FLAGS=-w", f"-DCTLPOOL_KERNEL_DIR={copy}"],
                   check=True, stdout=subprocess.DEVNULL)
    result = subprocess.run(["cmake", "--build", folder / "checks", "--target", "checks"],
                            stdout=subprocess.PIPE, errors="replace")
    places = {(Path(file).resolve(), int(line))
              for file, line in re.findall(r"(?m)^(.+?):(\d+):\d+: error", result.stdout)}
    broken = [it for it in numbered.values() if (copy / "ctlpool" / it.file, it.line) in places]
    if result.returncode != 0 and not broken:
        sys.exit(result.stdout)
    return broken


def build_samples(kernel: Path, folder: Path, population: list[Mutation], seeds: list[int],
                  size: int) -> tuple[dict[int, list[Mutation]], dict[Mutation, int]]:
    """Each seed's sample, and each mutant's number. The next in rank replaces one that does not
    compile."""
    while True:
        samples = {seed: sample(population, seed, size) for seed in seeds}
        chosen = sorted(set().union(*samples.values()), key=Mutation.name)
        broken = build(kernel, folder, dict(enumerate(chosen)))
        if not broken:
            return samples, {mutation: number for number, mutation in enumerate(chosen)}
        for mutation in broken:
            print(f"does not compile: {mutation}", flush=True)
            population.remove(mutation)


def hunt(folder: Path, numbers: dict[Mutation, int], mutations: list[Mutation],
         budget: float) -> Iterator[tuple[Mutation, str | None]]:
    """Each mutant, with a check that catches it."""
    journal = Journal(folder / "journal.jsonl")
    tests = list(tests_in(folder / "checks"))
    jobs = int(os.environ.get("CTEST_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(journal.measure, tests))
        yield from zip(mutations, pool.map(
            lambda it: journal.catcher(it.name(), numbers[it], tests, budget), mutations))


def verdict(mutations: list[Mutation], survivors: list[Mutation], explained: int) -> Check:
    caught = len(mutations) - len(survivors)
    note = f"{caught} mutants were caught, and survivors.toml explains {explained} more"
    if survivors:
        note = "\n".join(["No check catches these mutants, and survivors.toml does not say why:",
                          *(it.name() for it in survivors)])
    return {"verdict": "fail" if survivors else "pass", "note": note,
            "counts": {"caught": caught, "explained": explained, "unexplained": len(survivors)}}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run mutate", description=__doc__)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--check", action="store_true", help=argparse.SUPPRESS)  # as CHECK
    parser.add_argument("--kernel", type=Path, default=OWN_KERNEL, help="the folder of ctlpool/")
    parser.add_argument("--seed", type=int, nargs="+", default=[1], help="several share one build")
    parser.add_argument("--size", type=int, default=200, help="how many mutants")
    parser.add_argument("--budget", type=float, default=float("inf"),
                        help="CPU seconds of checks for each mutant, the likeliest first")
    parser.add_argument("--only", default="", metavar="TEXT",
                        help="run only those whose file, line, kind or code has this text")
    arguments = parser.parse_args()
    if not (arguments.kernel / "ctlpool").is_dir():
        parser.error(f"--kernel needs a folder that holds ctlpool/, not '{arguments.kernel}'")
    if arguments.size < 1:
        parser.error(f"--size must be at least 1, not {arguments.size}")
    return arguments


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # at once: the journal has all that is done
    arguments = parse_arguments()
    kernel, folder = arguments.kernel.resolve(), arguments.folder.resolve()
    try:
        reasons = reasons_for(kernel)
    except ValueError as error:
        sys.exit(str(error))
    folder.mkdir(parents=True, exist_ok=True)
    unit = folder / "every_header.cpp"
    unit.write_text("".join(f'#include "{file}"\n' for file in sorted(kernel.rglob("*.hpp"))))
    population = list(all_mutations(kernel, unit))
    print(f"== Building, with {arguments.size} of the {len(population)} mutants of the headers "
          f"{hash_headers(kernel)[:12]} for each seed", flush=True)
    samples, numbers = build_samples(kernel, folder, population, arguments.seed, arguments.size)

    for seed, whole in samples.items():
        print(f"== Seed {seed}", flush=True)
        # A verdict does not depend on those that are explained, and they take by far the longest.
        mutations = [it for it in whole if arguments.only in str(it)
                     and not (arguments.check and it.name() in reasons)]
        survivors = []
        for mutation, test in hunt(folder, numbers, mutations, arguments.budget):
            survivors += [] if test else [mutation]
            fate = "survives, as explained" if mutation.name() in reasons else "SURVIVES"
            print(f"{mutation}: {f'caught by {test}' if test else fate}", flush=True)
        if arguments.check:
            conclude(CHECK, verdict(mutations, survivors, len(whole) - len(mutations)) | {
                "bounds": {"seed": seed, "sample": len(whole), "of": len(population)}})
        print(f"{len(mutations) - len(survivors)} of {len(mutations)} were caught")


if __name__ == "__main__":
    main()
