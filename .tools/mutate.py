# SPDX-License-Identifier: MIT
"""Plants a seeded sample of mechanical mistakes in a copy of the kernel, and says how many the
models, the properties and ThreadSanitizer catch."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from checks import OWN_KERNEL, hash_headers
from mutations import Mutation, all_mutations, planted, sample

SWITCH = Path(__file__).resolve().with_name("mutation_switch.hpp")
LABELS = "^(model|refinement|property|tsan)$"


@dataclass
class Test:
    name: str
    command: list[str]
    folder: str
    variables: dict[str, str]
    seconds: float = 0
    touches: set[int] = field(default_factory=set)

    def passes(self, limit: float, **variables: str) -> bool:
        with subprocess.Popen(self.command, cwd=self.folder, start_new_session=True,
                              env=os.environ | self.variables | variables,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            for _ in range(int(limit)):  # in steps, so that time spent suspended does not count
                try:
                    return process.wait(1) == 0
                except subprocess.TimeoutExpired:
                    pass
            os.killpg(process.pid, signal.SIGKILL)
        return False

    def measure(self) -> None:
        with tempfile.NamedTemporaryFile("r") as log:
            start = time.monotonic()
            if not self.passes(900, CTLPOOL_TOUCHED=log.name):
                sys.exit(f"{self.name} fails with no mutation switched on")
            self.seconds = time.monotonic() - start
            self.touches = set(map(int, log))


def build(kernel: Path, folder: Path, mutations: dict[int, Mutation]) -> None:
    """Removes from `mutations` those that do not compile."""
    copy = folder / "kernel"
    shutil.copytree(kernel, copy, dirs_exist_ok=True)
    subprocess.run(["cmake", "-S", OWN_KERNEL.parent, "--preset=verify", "-B", folder / "checks",
                    "-DCMAKE_CXX_FLAGS=-w", f"-DCTLPOOL_KERNEL_DIR={copy}"],
                   check=True, stdout=subprocess.DEVNULL)
    while True:
        for header in (kernel / "ctlpool").rglob("*.hpp"):
            name = header.relative_to(kernel / "ctlpool").as_posix()
            here = {number: it for number, it in mutations.items() if it.file == name}
            text = planted(header.read_bytes().decode("latin-1"), here).encode("latin-1")
            (copy / "ctlpool" / name).write_bytes(f'#include "{SWITCH}"\n#line 1\n'.encode() + text)
        result = subprocess.run(["cmake", "--build", folder / "checks", "--target", "checks"],
                                stdout=subprocess.PIPE, errors="replace")
        if result.returncode == 0:
            return
        places = {(Path(file).resolve(), int(line))
                  for file, line in re.findall(r"(?m)^(.+?):(\d+):\d+: error", result.stdout)}
        broken = [number for number, it in mutations.items()
                  if (copy / "ctlpool" / it.file, it.line) in places]
        if not broken:
            sys.exit(result.stdout)
        for number in broken:
            print(f"does not compile: {mutations.pop(number)}", flush=True)


def tests_in(build_folder: Path) -> list[Test]:
    listing = subprocess.check_output(["ctest", "--show-only=json-v1", "-L", LABELS, "-LE", "deep"],
                                      cwd=build_folder)
    tests = []
    for test in json.loads(listing)["tests"]:
        properties = {it["name"]: it["value"] for it in test["properties"]}
        tests.append(Test(test["name"], test["command"], properties["WORKING_DIRECTORY"],
                          dict(it.split("=", 1) for it in properties.get("ENVIRONMENT", []))))
    return tests


def catcher(number: int, tests: list[Test], budget: float) -> str | None:
    """The first test that fails, of those that reach the mutation."""
    for test in tests:
        if number in test.touches and (budget := budget - test.seconds) >= 0:
            if not test.passes(40 + 10 * test.seconds, CTLPOOL_MUTATION=str(number)):
                return test.name
    return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run mutate", description=__doc__)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--kernel", type=Path, default=OWN_KERNEL, help="the folder of ctlpool/")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=200, help="how many mutants")
    parser.add_argument("--budget", type=float, default=float("inf"),
                        help="seconds of checks for each mutant, the quickest first")
    arguments = parser.parse_args()
    kernel, folder = arguments.kernel.resolve(), arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    unit = folder / "every_header.cpp"
    unit.write_text("".join(f'#include "{file}"\n' for file in sorted(kernel.rglob("*.hpp"))))
    everything = list(all_mutations(kernel, unit))
    mutations = dict(enumerate(sample(everything, arguments.seed, arguments.size)))
    print(f"== Building {len(mutations)} of {len(everything)} mutants, seed {arguments.seed}, of "
          f"the headers {hash_headers(kernel)[:12]}", flush=True)
    build(kernel, folder, mutations)
    tests = tests_in(folder / "checks")
    caught = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Test.measure, tests))
        tests.sort(key=lambda test: test.seconds)
        catchers = pool.map(lambda number: catcher(number, tests, arguments.budget), mutations)
        for (number, mutation), test in zip(mutations.items(), catchers):
            caught += test is not None
            print(f"{mutation}: {f'caught by {test}' if test else 'SURVIVES'}", flush=True)
    print(f"{caught} of {len(mutations)} were caught")


if __name__ == "__main__":
    main()
