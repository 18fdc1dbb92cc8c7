# SPDX-License-Identifier: MIT
"""The record of GenMC's run, with a stand-in for GenMC and one small check."""

import unittest
from unittest import mock

import genmc
from scratch import ScratchTest

PASSES = "echo No errors were detected; echo Number of complete executions explored: 3"
OBJECTS = "echo 'Error: Safety violation!'; exit 42"


class RecordTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.kernel = self.folder / "kernel"
        self.write("kernel/ctlpool/read.hpp", "")
        self.write("weak/checks.toml", '[pair]\nneeds = ["read.hpp load"]')
        self.write("weak/a.cpp", "#include <ctlpool/read.hpp>\n#ifdef WEAKENED_FILE\n"
                   "int is_weakened;\n#endif\nnamespace ctlpool::weak { void pair() {} }")
        mock.patch.multiple(genmc, CHECKS=self.folder / "weak",
                            RECORD=self.folder / "record.json").start()
        mock.patch.dict("os.environ", GENMC=str(self.folder / "genmc")).start()
        self.addCleanup(mock.patch.stopall)

    def answers(self, as_it_is: str, weakened: str) -> None:
        self.write("genmc", '#!/bin/bash\nif grep -qs is_weakened -- "${@: -1}"\n'
                            f"then {weakened}\nelse {as_it_is}\nfi\n").chmod(0o755)

    def test_only_a_pass_and_a_violation_pass(self) -> None:
        for as_it_is, weakened, verdict in (
                (PASSES, OBJECTS, "pass"), (PASSES, PASSES, "fail"), (OBJECTS, OBJECTS, "fail"),
                (PASSES, "kill -KILL $$", "fail"), (PASSES.replace("3", "0"), OBJECTS, "fail"),
                (PASSES, OBJECTS.replace("Safety violation", "Mixed-size accesses"), "fail")):
            with self.subTest(as_it_is=as_it_is, weakened=weakened):
                self.answers(as_it_is, weakened)
                self.assertEqual(genmc.check(self.kernel)["verdict"], verdict)

    def test_the_record_is_skipped_once_a_file_that_was_read_changes(self) -> None:
        self.answers(PASSES, OBJECTS)
        genmc.record(self.kernel)
        self.write("kernel/ctlpool/unread.hpp", "patched")
        self.assertEqual(genmc.compare(self.kernel)["verdict"], "pass")
        for name in ("kernel/ctlpool/read.hpp", "weak/a.cpp"):
            before = (self.folder / name).read_text()
            self.write(name, before + " ")
            self.assertEqual(genmc.compare(self.kernel)["verdict"], "skipped")
            self.write(name, before)
        (self.kernel / "ctlpool/read.hpp").unlink()
        self.assertEqual(genmc.compare(self.kernel)["verdict"], "skipped")


if __name__ == "__main__":
    unittest.main()
