# SPDX-License-Identifier: MIT
"""A trial is what a new user does, in an empty folder outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
KERNEL = Path(os.environ.get("CTLPOOL_KERNEL_DIR", ROOT / "kernel")).resolve()
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
OTHER_VERSION = "12.34.5"


class Trial(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ctlpool-trial-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("CTLPOOL_", "GIT_"))}

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def run_here(self, command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, env=self.environment, text=True,
                              capture_output=True)

    def call(self, *command: str | Path, status: int = 0) -> str:
        result = self.run_here(command)
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout

    def complaint(self, *command: str | Path) -> str:
        """What a command that must fail says about it."""
        result = self.run_here(command)
        self.assertNotEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
        return result.stderr

    def compile(self, *arguments: str | Path) -> None:
        self.call(os.environ.get("CXX", "c++"), "-std=c++20", *STRICT, *arguments)

    def expect_a_task_to_run(self, *arguments: str | Path) -> None:
        self.compile(*arguments, "-pthread", "-o", "app")
        self.assertEqual(self.call("./app"), "42\n")

    def copy_checkout(self) -> Path:
        """What a clone would hold if the present edits were committed."""
        copy = self.folder / "ctlpool"
        shutil.copytree(KERNEL, copy / "kernel")
        for name in ("tools", "models"):
            shutil.copytree(ROOT / name, copy / name, symlinks=True)
        for name in ("CMakeLists.txt", "LICENSE", "meson.build", "conanfile.py", "MODULE.bazel",
                     "BUILD.bazel"):
            shutil.copy(ROOT / name, copy)
        return copy

    def change_version(self, checkout: Path) -> None:
        """To OTHER_VERSION, in the one place that states it."""
        header = checkout / "kernel/ctlpool/core/version.hpp"
        header.write_text(re.sub(r"(?<=CTLPOOL_VERSION )\d+", "123405", header.read_text()))


def main() -> None:
    """Like unittest.main(), but a skipped trial is not passed off as a success."""
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not (result.wasSuccessful() and result.testsRun) else 77 if result.skipped else 0)
