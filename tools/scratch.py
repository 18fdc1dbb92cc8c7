# SPDX-License-Identifier: MIT
"""Bases for the scripts' tests: an empty folder for each, or a project with no checks yet."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class ScratchTest(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="ctlpool [old] (50%) é ")
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()

    def write(self, name: str, text: str) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file


class ProbeProject(ScratchTest):
    """./run and its tools, around a kernel and parts that are empty."""

    def setUp(self) -> None:
        super().setUp()
        for name in ("run", "CMakeLists.txt", "CMakePresets.json"):
            shutil.copy(ROOT / name, self.folder)
        shutil.copytree(ROOT / "tools", self.folder / "tools")
        for part in [*ROOT.glob("*/**/CMakeLists.txt"), *ROOT.glob("models/**/*.cmake")]:
            if not part.is_relative_to(ROOT / "build"):
                self.write(str(part.relative_to(ROOT)), "")
        self.write("kernel/ctlpool/core/lifecycle.hpp", "")
        self.write("kernel/ctlpool/core/version.hpp", "#define CTLPOOL_VERSION 1\n")
        self.write("tools/unreached.toml", "")
        self.evidence = self.folder / "build/evidence.json"
        self.launcher: list[str] = []
        self.environment = {key: value for key, value in os.environ.items()
                            if not key.startswith("CTLPOOL_")}

    def expect(self, status: int, *arguments: str) -> str:
        result = subprocess.run([*self.launcher, str(self.folder / "run"), *arguments],
                                cwd=self.folder, text=True, env=self.environment,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def verdicts(self) -> dict[str, str]:
        return {check["name"]: check["verdict"] for check in json.loads(self.evidence.read_text())}
