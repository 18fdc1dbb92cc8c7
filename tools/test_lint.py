# SPDX-License-Identifier: MIT
import json
import unittest
from unittest.mock import patch

import lint
from scratch import ScratchTest


class LintTest(ScratchTest):
    def test_parses_each_source_once_and_names_those_left_out(self) -> None:
        first, second, stray = (self.write(f"{name}.cpp", "") for name in ("a", "b", "stray"))
        whole = self.write("all/Unity/unity.cxx", f'#include "{first}"\n#include "{second}"\n')
        self.write("compile_commands.json",
                   json.dumps([{"file": str(unit)} for unit in (first, whole, first)]))
        with patch("lint.ROOT", self.folder):
            jobs, left = lint.tidy_jobs(self.folder, {first, second, stray})
        self.assertEqual([command[-1] for _, command in jobs], [str(whole)])
        self.assertEqual(left, {stray})

    def test_only_the_clang_format_of_the_layout_judges_it(self) -> None:
        for version, found in (("19.1.7", None), ("14.0.6", "clang-format")):
            self.write("clang-format", f"#!/bin/sh\necho version {version}\n").chmod(0o755)
            with patch.dict("os.environ", PATH=str(self.folder)):
                self.assertEqual(lint.find_clang_format(), found)

    def test_a_linter_that_complains_fails(self) -> None:
        self.assertFalse(lint.passes(("expected to fail", ["false"])))
        self.assertTrue(lint.passes(("expected to pass", ["true"])))


if __name__ == "__main__":
    unittest.main()
