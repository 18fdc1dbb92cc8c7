# SPDX-License-Identifier: MIT
"""Measures what including ctlpool costs a build, and fails above three times the baseline."""

import os
import resource
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 5
MOST = 3.0


def cpu_seconds(source: str, level: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run([os.environ.get("CXX", "c++"), "-std=c++20", level, f"-I{HERE}/../../kernel",
                    "-c", HERE / source, "-o", os.devnull], check=True)
    return used() - before


def ratio_at(level: str) -> float:
    rounds = [(cpu_seconds("first_task.cpp", level), cpu_seconds("baseline_task.cpp", level))
              for _ in range(ROUNDS)]
    ours = statistics.median(pair[0] for pair in rounds)
    baseline = statistics.median(pair[1] for pair in rounds)
    print(f"{level}: ctlpool {ours:.2f} s, <future> and <thread> {baseline:.2f} s: "
          f"{ours / baseline:.2f} times (CPU time, medians of {ROUNDS})", flush=True)
    return ours / baseline


if __name__ == "__main__":
    if max(ratio_at("-O0"), ratio_at("-O2")) > MOST:
        sys.exit(f"That is more than {MOST:g} times.")
