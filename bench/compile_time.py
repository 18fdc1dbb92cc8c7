# SPDX-License-Identifier: MIT
"""What ctlpool costs a build, as a multiple of the CPU time for a program on std::async."""

import os
import resource
import subprocess
from pathlib import Path

from report import Sample

HERE = Path(__file__).resolve().parent
MORE_THENS = 10


def cpu_seconds(source: Path, *flags: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run([os.environ.get("CXX", "c++"), "-std=c++20", *flags, f"-I{HERE}/../kernel",
                    "-c", source, "-o", os.devnull], check=True)
    return used() - before


class Compiler:
    name = "compiler"
    workloads = [f"compile_{what}_{level}" for what in ("first", "submit", "then")
                 for level in ("O0", "O2")]

    def sample(self, workload: str) -> Sample:
        _, what, level = workload.split("_")
        if what == "first":
            ours = cpu_seconds(HERE.parent / "docs/examples/first_pool.cpp", f"-{level}")
        elif what == "submit":
            ours = cpu_seconds(HERE / "compiled/one_submit.cpp", f"-{level}")
        else:
            one, many = (cpu_seconds(HERE / "compiled/thens.cpp", f"-{level}", f"-DTHENS={count}")
                         for count in (1, 1 + MORE_THENS))
            ours = (many - one) / MORE_THENS
        return Sample(ours / cpu_seconds(HERE / "compiled/with_async.cpp", f"-{level}"), ours)
