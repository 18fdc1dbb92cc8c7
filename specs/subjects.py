# SPDX-License-Identifier: MIT
"""The five specs. Each has its own modules, configurations, wrong actions and record."""

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import future_faults
import group_faults
import timer_faults
import wait_faults
from faults import FAULTS, TEMPORAL, Fault

SPECS = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Subject:
    name: str
    folder: Path
    root: str  # the module that TLC is given
    faults_file: str  # in specs/
    faults: dict[str, Fault]
    temporal: set[str]  # the formulas that are not invariants
    premises: set[str]  # what each configuration checks besides the promises
    actions: set[Path]  # the twin's files of which every branch must be taken

    @property
    def record(self) -> Path:
        return self.folder / "tlc-record.json"

    @property
    def modules(self) -> list[Path]:
        return sorted(self.folder.glob("*.tla"))

    @property
    def configs(self) -> list[Path]:
        return sorted((self.folder / "configs").glob("*.cfg"))

    @property
    def formulas(self) -> set[str]:
        return {formula for fault in self.faults.values() for formula in fault.formulas}

    def config(self, name: str) -> Path:
        return self.folder / "configs" / f"{name}.cfg"

    def check_name(self, check: str) -> str:
        return check if self.folder == SPECS else f"{check}_{self.name}"

    def command(self, explorer: str) -> list[str]:
        return [explorer, "--spec", self.name]


def pool() -> Subject:
    no_actions = {"state.hpp", "word.hpp", "lifecycle.hpp", "pool.hpp"}
    actions = {file for file in (SPECS / "twin").glob("*.hpp") if file.name not in no_actions}
    return Subject("pool", SPECS, "Pool", "faults.py", FAULTS, TEMPORAL, {"FairToAll"}, actions)


def in_folder(name: str, faults: ModuleType) -> Subject:
    folder = SPECS / name
    return Subject(name, folder, name.title(), f"{faults.__name__}.py", faults.FAULTS,
                   faults.TEMPORAL, set(), {folder / "actions.hpp"})


SUBJECTS = {subject.name: subject for subject in (
    pool(), in_folder("futures", future_faults), in_folder("timers", timer_faults),
    in_folder("waits", wait_faults), in_folder("groups", group_faults))}
