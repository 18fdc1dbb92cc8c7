#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs each workload on each pool, in turns, and reports ratios within that one run."""

import argparse
import contextlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import report
from compile_time import Compiler
from report import Sample, Samples

CORE_TAKEN = ["unbounded_1x1", "bounded_1x1"]


class Program:
    """A pool's Google Benchmark program. Every sample is a process of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name.removeprefix("bench_")
        self.workloads = [line.split("/")[0] for line in self.call("list_tests").splitlines()]

    def call(self, *flags: str) -> str:
        command = [str(self.path), *(f"--benchmark_{flag}" for flag in flags)]
        return subprocess.check_output(command, text=True, timeout=120)

    def sample(self, workload: str) -> Sample:
        result = json.loads(self.call(f"filter=^{workload}/", "format=json"))["benchmarks"][0]
        return Sample(result["value"], result["cpu"])


class Jdk:
    """One JVM for the whole run. Each workload runs twice, unrecorded, before its first sample."""

    name = "jdk"
    workloads = [f"{queue}_{shape}" for queue in report.QUEUES for shape in report.SHAPES
                 if not shape.endswith("_taken")]
    workloads += ["cached", "round_trip", "round_trip_spinning", "trickle"]

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.warm: set[str] = set()

    def sample(self, workload: str) -> Sample:
        assert self.process.stdin and self.process.stdout
        for _ in range(1 if workload in self.warm else 3):
            print(workload, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
            if not answer:
                sys.exit(f"bench: the JVM ended during {workload}")
        self.warm.add(workload)
        return Sample(*map(float, answer.split()))


@contextlib.contextmanager
def one_core_taken() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            os.sched_setaffinity(hog.pid, {max(os.sched_getaffinity(0))})
            yield
        finally:
            hog.kill()


def make_tree(root: Path) -> None:
    """2,000 files of 4 to 32 KiB, synced so that they can be dropped from the page cache."""
    generator = random.Random(1)
    for number in range(2000):
        path = root / f"{number // 50}" / f"{number}"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(generator.randbytes(generator.randint(4, 32) * 1024))
    os.sync()


def measure(pools: list[Program | Jdk | Compiler], only: re.Pattern[str], rounds: int) -> Samples:
    names = list(dict.fromkeys(name for pool in pools for name in pool.workloads))
    runs = [(name, name) for name in names] + [(f"{name}_taken", name) for name in CORE_TAKEN]
    runs = [run for run in runs if only.search(run[0])]
    if not runs:
        sys.exit(f"bench: no workload matches '{only.pattern}'; there are: {' '.join(names)}")
    samples: Samples = defaultdict(lambda: defaultdict(list))
    for turn in range(rounds):
        print(f"round {turn + 1} of {rounds}", file=sys.stderr)
        first = turn % len(pools)
        for label, workload in runs:
            with contextlib.nullcontext() if label == workload else one_core_taken():
                for pool in pools[first:] + pools[:first]:
                    if workload in pool.workloads:
                        samples[label][pool.name].append(pool.sample(workload))
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("only", nargs="?", default="", help="a regular expression over workloads")
    parser.add_argument("--rounds", type=int, default=5, help="samples of each (default: 5)")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error(f"--rounds is {arguments.rounds}, but it must be at least 1")
    try:
        only = re.compile(arguments.only)
    except re.error as error:
        parser.error(f"'{arguments.only}' is not a regular expression: {error}")

    java = ["java", str(Path(__file__).parent / "pools" / "Jdk.java")]
    with (tempfile.TemporaryDirectory(dir=arguments.build) as tree,
          subprocess.Popen(java, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm):
        make_tree(Path(tree))
        os.environ["BENCH_TREE"] = tree
        jdk = Jdk(jvm)
        jdk.sample("round_trip")  # so that it has finished compiling before anything is timed
        programs = [Program(path) for path in sorted(arguments.build.glob("bin/bench_*"))]
        samples = measure([*programs, jdk, Compiler()], only, arguments.rounds)

    (arguments.build / "samples.json").write_text(json.dumps(samples))
    text = report.markdown(samples)
    (arguments.build / "speed.md").write_text(text)
    (arguments.build / "speed.svg").write_text(report.plot(samples))
    print(f"{text}\nThis and a plot are in {arguments.build}/speed.md and speed.svg")


if __name__ == "__main__":
    main()
