# SPDX-License-Identifier: MIT
"""The real project, in a folder with an awkward name: no check may go missing."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from scratch import ROOT, ScratchTest

AWKWARD_MODELS = """
const Model a({"Capital", promises, {}}, run);
const Model b({"with-hyphen.Variant", "OneFate"}, run);
const Model c{{.name = "-two words?"}, run};
const Model
    d(
    {"wrapped+é", "OneFate Drains", {.preemptions = 1}}, run);
"""


class CheckoutTest(ScratchTest):
    def listed(self, checkout: Path, build: str) -> set[str]:
        environment = os.environ | {"CTLPOOL_BUILD_DIR": str(self.folder / build)}
        return set(subprocess.check_output([checkout / "run", "verify", "--mutants", "--list"],
                                           env=environment, text=True).splitlines())

    def sources_built(self, build: str) -> set[str]:
        units = (self.folder / build).rglob("Unity/*.cxx")
        return {line.rpartition("/")[2] for unit in units for line in unit.read_text().splitlines()}

    def test_it_has_every_check_and_models_of_any_name(self) -> None:
        copy = self.folder / "proj [old] *?"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".git"))
        (copy / "models/races/awkward.cpp").write_text(AWKWARD_MODELS)
        self.write("proj (old) ab/models/races/neighbour.cpp", 'Model n({"neighbour"}, run);')
        self.assertEqual(self.listed(copy, "a") ^ self.listed(ROOT, "b"),
                         {"model.Capital", "model.with-hyphen.Variant", "model.-two words?",
                          "model.wrapped+é"})
        self.assertEqual(self.sources_built("a") ^ self.sources_built("b"), {'awkward.cpp"'})

    def test_a_model_whose_name_cmake_cannot_see_fails_the_run(self) -> None:
        program = self.write("models", "#!/bin/sh\necho seen\necho computed\n")
        program.chmod(0o755)
        for named, status in ((["seen", "computed"], 0), (["seen"], 1)):
            result = subprocess.run(
                [sys.executable, "-B", str(ROOT / "tools/models_left_out.py"), program, *named],
                env={"CTLPOOL_EVIDENCE_DIR": ""}, capture_output=True, text=True)
            self.assertEqual(result.returncode, status)
            self.assertEqual("the model 'computed'" in result.stdout, status == 1)


if __name__ == "__main__":
    unittest.main()
