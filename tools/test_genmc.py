# SPDX-License-Identifier: MIT
"""GenMC's second opinion, with a stand-in for GenMC and one small check."""

import unittest
from unittest import mock

import genmc
from scratch import ScratchTest

PASSES = "echo No errors were detected; echo Number of complete executions explored: 3"
OBJECTS = "echo 'Error: Safety violation!'; exit 42"


class OpinionTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.kernel = self.folder / "kernel"
        self.write("kernel/ctlpool/read.hpp", "")
        self.write("weak/checks.toml", '[pair]\nneeds = ["read.hpp load"]')
        self.write("weak/a.cpp", "const char* weakened = WEAKENED_FILE;\n"
                   "namespace ctlpool::weak { void pair() {} }  // CHECK(pair)")
        mock.patch.multiple(genmc, CHECKS=self.folder / "weak", SOURCES=["a.cpp"]).start()
        mock.patch.dict("os.environ", GENMC=str(self.folder / "genmc")).start()
        self.addCleanup(mock.patch.stopall)

    def answers(self, as_it_is: str, weakened: str) -> None:
        self.write("genmc", '#!/bin/bash\nif grep -qs read.hpp -- "${@: -1}"\n'
                            f"then {weakened}\nelse {as_it_is}\nfi\n").chmod(0o755)

    def test_only_a_pass_and_a_violation_pass(self) -> None:
        for as_it_is, weakened, verdict in (
                (PASSES, OBJECTS, "pass"), (PASSES, PASSES, "fail"), (OBJECTS, OBJECTS, "fail"),
                (PASSES, "kill -KILL $$", "fail"), (PASSES.replace("3", "0"), OBJECTS, "fail"),
                (PASSES, OBJECTS.replace("Safety violation", "Mixed-size accesses"), "fail")):
            with self.subTest(as_it_is=as_it_is, weakened=weakened):
                self.answers(as_it_is, weakened)
                self.assertEqual(genmc.check(self.kernel)["verdict"], verdict)


if __name__ == "__main__":
    unittest.main()
