# SPDX-License-Identifier: MIT
"""A trial is what a new user does, in an empty folder outside the checkout."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
KERNEL = Path(os.environ.get("CTLPOOL_KERNEL_DIR", ROOT / "kernel")).resolve()
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]


class Trial(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ctlpool-trial-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("CTLPOOL_", "GIT_"))}

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def call(self, *command: str | Path, status: int = 0) -> str:
        result = subprocess.run(command, cwd=self.folder, env=self.environment, text=True,
                                capture_output=True)
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout

    def compile(self, *arguments: str | Path) -> None:
        self.call(os.environ.get("CXX", "c++"), "-std=c++20", *STRICT, *arguments)

    def copy_checkout(self) -> Path:
        """What a clone would hold if the present edits were committed."""
        copy = self.folder / "ctlpool"
        shutil.copytree(KERNEL, copy / "kernel")
        for name in (".tools", "check", "models"):
            shutil.copytree(ROOT / name, copy / name)
        for name in ("CMakeLists.txt", "LICENSE"):
            shutil.copy(ROOT / name, copy)
        return copy
