# SPDX-License-Identifier: MIT
"""Builds the models against a copy of the kernel, and runs them."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalogue import Problem

ROOT = Path(__file__).resolve().parents[1]
RACES = ROOT / "models/races"

Fields = dict[str, Any]


@dataclass(frozen=True)
class Toolchain:
    """What CMake knows, from the file that it generates."""
    compiler: str
    kernel: Path
    includes: list[str]
    libraries: list[str]

    @staticmethod
    def read(file: Path) -> "Toolchain":
        values = dict(line.split("=", 1) for line in file.read_text(encoding="utf-8").splitlines())
        return Toolchain(values["compiler"], Path(values["kernel"]),
                         values["includes"].split(";"), values["libraries"].split(";"))

    def build(self, program: Path, kernel: Path, races: list[Path]) -> None:
        """One translation unit, unoptimised: a mutant fails within milliseconds."""
        program.unlink(missing_ok=True)
        unit = program.with_suffix(".cpp")
        unit.write_text("".join(f'#include "{file}"\n' for file in races), encoding="utf-8")
        includes = [f"-I{folder}" for folder in (kernel, *self.includes)]
        result = subprocess.run([self.compiler, "-std=c++20", "-O0", "-w", "-pthread", *includes,
                                 unit, *self.libraries, "-o", program],
                                stderr=subprocess.PIPE, errors="backslashreplace")
        if result.returncode != 0:
            raise Problem(f"It does not compile:\n{result.stderr}")


def all_races() -> list[Path]:
    return sorted(RACES.glob("*.cpp"))


def race_of(model: str) -> Path:
    return RACES / f"{model.partition('.')[0]}.cpp"


def run_models(program: Path, pattern: str, preemptions: int,
               **variables: str) -> tuple[list[Fields], str]:
    """The evidence and the output of the models that match."""
    if not program.exists():
        raise Problem(f"{program} is not built.")
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"CTLPOOL_DEEP": "0", "CTLPOOL_MUTANT": "",
                                    "CTLPOOL_EVIDENCE_DIR": folder} | variables
        result = subprocess.run([program, f"--preemptions={preemptions}", pattern], text=True,
                                errors="backslashreplace", env=environment,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        evidence = [json.loads(file.read_text(encoding="utf-8", errors="replace"))
                    for file in Path(folder).glob("model.*.json")]
    if result.returncode not in (0, 1) or not evidence:
        raise Problem(f"model.{pattern} gave no verdict (exit code {result.returncode}):\n"
                      f"{result.stdout}")
    return evidence, result.stdout
