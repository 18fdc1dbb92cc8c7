# SPDX-License-Identifier: MIT
"""Runs the checks on mutants, so that the load of the machine decides no outcome."""

import hashlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

REPEATABLE = ("model", "refinement", "weak", "check")  # the others run on real threads
LABELS = f"^({'|'.join(REPEATABLE)}|property|tsan)$"
# What ./run verify sets for its own checks.
NOT_INHERITED = ("CTLPOOL_DEEP", "CTLPOOL_EVIDENCE_DIR", "LLVM_PROFILE_FILE")
ENDS_WITH_US = ("setpriv", "--pdeathsig", "KILL")  # or a stopped run would leave its hangs behind
ASLEEP_SECONDS = 10
UNMUTATED_CPU_SECONDS = 900


def status_fields(folder: Path) -> list[bytes]:
    """Those of proc(5) that follow the name, or none if the process or thread has ended."""
    with suppress(OSError):
        return (folder / "stat").read_bytes().rpartition(b")")[2].split()
    return []


def look_at(session: int) -> tuple[float, bool]:
    """The CPU seconds of its processes, and whether a thread is running or waiting its turn."""
    ticks, is_awake = 0, False
    for process in Path("/proc").glob("[0-9]*"):
        fields = status_fields(process)
        if fields and int(fields[3]) == session:
            ticks += sum(map(int, fields[11:15]))  # its own, and its ended children's
            with suppress(OSError):
                is_awake |= any(status_fields(thread)[:1] in ([b"R"], [b"D"])
                                for thread in (process / "task").iterdir())
    return ticks / os.sysconf("SC_CLK_TCK"), is_awake


@cache
def file_digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@dataclass
class Test:
    name: str
    command: list[str]
    folder: str
    variables: dict[str, str]
    seconds: float = 0  # of CPU, with no mutation
    touches: set[int] = field(default_factory=set)

    def uses_checker(self) -> bool:
        return self.name.startswith(("check.", "weak."))

    def cost(self, mutant: str) -> float:
        """A property's file has many scenarios to a model's one, but sees no weak order."""
        if self.name.startswith("weak."):
            return 0 if ": relaxed: " in mutant else math.inf
        if self.uses_checker():
            return 1 + self.seconds
        if not self.name.startswith("property."):
            return self.seconds
        return math.inf if ": relaxed: " in mutant else self.seconds / 20

    def digest(self) -> str:
        """Changes with the program, and with any file that it is given."""
        words = [file_digest(it) if os.path.isfile(it) else it for it in self.command]
        return hashlib.sha256(repr((words, self.variables)).encode()).hexdigest()[:16]

    def run(self, cpu_limit: float, **variables: str) -> tuple[str, float]:
        """Returns "passes", "fails" or "hangs", and the CPU time. On a busy machine a program is
        slow, but neither works nor sleeps more. So it hangs only if it does too much of either."""
        inherited = {key: value for key, value in os.environ.items() if key not in NOT_INHERITED}
        process = subprocess.Popen([*ENDS_WITH_US, *self.command], cwd=self.folder,
                                   env=inherited | self.variables | variables,
                                   start_new_session=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        has_ended, hangs = threading.Event(), threading.Event()

        def watch() -> None:
            asleep = 0
            while not has_ended.wait(1):
                used, is_awake = look_at(process.pid)
                asleep = max(0, asleep + (-1 if is_awake else 1))
                if asleep == ASLEEP_SECONDS or used > cpu_limit:
                    hangs.set()
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        has_ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # what a crash has left behind
        outcome = "passes" if status == 0 else "hangs" if hangs.is_set() else "fails"
        return outcome, usage.ru_utime + usage.ru_stime

    def measure(self) -> dict[str, Any]:
        """A program that writes a log slows the checker down a hundredfold, and stops its search
        of RC11. So its tests are taken to reach every mutant."""
        with tempfile.NamedTemporaryFile("r") as log:
            variables = {} if self.uses_checker() else {"CTLPOOL_TOUCHED": log.name}
            outcome, seconds = self.run(UNMUTATED_CPU_SECONDS, **variables)
            if outcome != "passes":
                sys.exit(f"{self.name} {outcome} with no mutation switched on")
            return {"seconds": seconds, "touches": sorted(set(map(int, log)))}

    def catches(self, number: int) -> bool:
        """A hang, or a failure on real threads, counts only if the test then passes without the
        mutant, and fails again with it."""
        cpu_limit = 5 + 10 * self.seconds

        def outcome() -> str:
            return self.run(cpu_limit, CTLPOOL_MUTANT=str(number))[0]

        first = outcome()
        if first == "passes":
            return False
        if first == "fails" and self.name.partition(".")[0] in REPEATABLE:
            return True
        return self.run(cpu_limit)[0] == "passes" and any(outcome() != "passes" for _ in range(2))


def tests_in(build_folder: Path) -> Iterator[Test]:
    listing = subprocess.check_output(["ctest", "--show-only=json-v1", "-L", LABELS, "-LE", "deep",
                                       "-E", "weak.genmc"], cwd=build_folder)
    for test in json.loads(listing)["tests"]:
        properties = {it["name"]: it["value"] for it in test["properties"]}
        command = test["command"]
        if test["name"].startswith("property.") and command[-1].startswith("["):
            command.append("--abort")  # Catch2's: each further failure may take half a minute
        yield Test(test["name"], command, properties["WORKING_DIRECTORY"],
                   dict(it.split("=", 1) for it in properties.get("ENVIRONMENT", [])))


class Journal:
    """Every outcome so far, one to a line. One holds for as long as its test's digest does, so a
    run can resume, and a new test repeats only the work of the program that it is in."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.lock = threading.Lock()
        self.outcomes: dict[tuple[str, str], Any] = {}
        self.catchers: dict[str, str] = {}
        for line in file.read_text().splitlines() if file.exists() else []:
            with suppress(ValueError):  # cut short when a run was killed
                self.remember(*json.loads(line))

    def remember(self, mutant: str, test: str, digest: str, outcome: Any) -> None:
        self.outcomes[mutant, digest] = outcome
        if outcome is True:
            self.catchers[mutant] = test

    def add(self, mutant: str, test: Test, outcome: Any) -> None:
        entry = (mutant, test.name, test.digest(), outcome)
        with self.lock, self.file.open("a") as out:
            self.remember(*entry)
            out.write("\n" + json.dumps(entry))

    def measure(self, test: Test) -> None:
        if ("", test.digest()) not in self.outcomes:
            self.add("", test, test.measure())
        measured = self.outcomes["", test.digest()]
        test.seconds, test.touches = measured["seconds"], set(measured["touches"])

    def catcher(self, mutant: str, number: int, tests: list[Test], budget: float) -> str | None:
        """A test that catches the mutant. The last that did goes first."""
        last = self.catchers.get(mutant)
        reaching = sorted((it for it in tests if number in it.touches or it.uses_checker()),
                          key=lambda test: (test.name != last, test.cost(mutant)))
        for test in reaching:
            if test.seconds > budget:
                continue
            budget -= test.seconds
            if (mutant, test.digest()) not in self.outcomes:
                self.add(mutant, test, test.catches(number))
            if self.outcomes[mutant, test.digest()]:
                return test.name
        return None
