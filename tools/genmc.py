# SPDX-License-Identifier: MIT
"""A second opinion: runs the checks of pairs.cpp and weaker.cpp under GenMC, which GENMC names."""

import argparse
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import OWN_KERNEL
from reports.entries import Check, conclude
from toml_files import read_toml

CHECKS = OWN_KERNEL.parent / "models/weak"
# Optimised, so that each memory order is a constant. GenMC then crashes on a memset of mixed
# fields, and on the names of variables in full debug information.
COMPILE = ("clang++", "-std=c++20", "-O1", "-gline-tables-only", "-fno-builtin-memset",
           "-fno-builtin-memcpy", "-fno-exceptions", "-fno-rtti", "-S", "-emit-llvm")
VERIFY = ("--rc11", "--disable-mm-detector", "--disable-estimation", "--input-from-bitcode-file")
FOUND_AN_ERROR = 42  # GenMC's exit code
VIOLATIONS = ("Safety violation", "Non-atomic race")
TIME_LIMIT = 300
SOURCES = ("pairs.cpp", "weaker.cpp")


class Failed(Exception):
    """A check does not hold, or GenMC gave no answer."""


def call(*command: str | Path) -> tuple[int, str]:
    try:
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                errors="replace", timeout=TIME_LIMIT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(str(error)) from error
    return result.returncode, result.stdout


def explore(genmc: str, kernel: Path, source: str, check: str, weakened: str) -> int | str:
    """The number of executions, or the kind of violation."""
    file, _, function = (weakened or "none").partition(" ")
    with tempfile.TemporaryDirectory() as scratch:
        unit, code = Path(scratch, "main.cpp"), Path(scratch, "main.ll")
        unit.write_text(f"#include <{source}>\nint main() {{ ctlpool::weak::{check}(); }}\n")
        status, output = call(*COMPILE, f'-DWEAKENED_FILE="{file}"', f"-I{kernel}", f"-I{CHECKS}",
                              f'-DWEAKENED_FUNCTION="{function}"', unit, "-o", code)
        if status != 0:
            raise Failed(f"{check} does not compile:\n{output}")
        status, output = call(genmc, *VERIFY, code)
    executions = re.search(r"(?m)^Number of complete executions explored: ([1-9]\d*)", output)
    error = re.search(r"(?m)^Error: (.*)!", output)
    if status == 0 and executions and "No errors were detected" in output:
        return int(executions[1])
    if status == FOUND_AN_ERROR and error and error[1] in VIOLATIONS and weakened:
        return error[1]
    raise Failed(f"{check} {weakened}: GenMC exited with {status}:\n{output}")


def run_all(genmc: str, kernel: Path) -> Check:
    needs = read_toml(CHECKS / "checks.toml")
    jobs = [(source, check, weakened) for source in SOURCES
            for check in re.findall(r"CHECK\((\w+)\)", (CHECKS / source).read_text())
            for weakened in ["", *needs[check]["needs"]]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda job: explore(genmc, kernel, *job), jobs))
    for (_, check, weakened), outcome in zip(jobs, outcomes):
        if weakened and outcome not in VIOLATIONS:
            raise Failed(f"{check} still passes with {weakened} weakened")
    executions = [outcome for outcome in outcomes if isinstance(outcome, int)]
    version = re.findall(r"GenMC v\S+", call(genmc, "--version")[1])
    return {"verdict": "pass", "note": version[0] if version else "GenMC",
            "bounds": {"memory model": "RC11", "threads": 3},
            "counts": {"checks": len(executions), "executions": sum(executions),
                       "weakenings caught": len(jobs) - len(executions)}}


def check(kernel: Path) -> Check:
    if not (genmc := os.environ.get("GENMC")):
        return {"verdict": "skipped", "note": "GENMC is not set"}
    try:
        return run_all(genmc, kernel)
    except Failed as failure:
        return {"verdict": "fail", "note": str(failure)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", type=Path, help="the folder that holds ctlpool/")
    conclude("weak.genmc", check(parser.parse_args().kernel.resolve()))


if __name__ == "__main__":
    main()
