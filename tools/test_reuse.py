# SPDX-License-Identifier: MIT
"""specs/reuse.py repeats a pass only while nothing that the check reads has changed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = """echo ran >> runs
echo '{"verdict": "pass"}' > spec.probe.json
exit $(cat status)
"""


class ReuseTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "specs").mkdir()
        shutil.copy(Path(__file__).parents[1] / "specs/reuse.py", self.folder / "specs")
        (self.folder / "check.sh").write_text(CHECK)
        (self.folder / "status").write_text("0")

    def runs_after(self, status: int = 0, **variables: str) -> int:
        (self.folder / "spec.probe.json").unlink(missing_ok=True)
        command = [sys.executable, "specs/reuse.py", "passed", "spec.probe", "sh", "check.sh"]
        result = subprocess.run(command, cwd=self.folder, capture_output=True,
                                env=os.environ | {"CTLPOOL_EVIDENCE_DIR": "."} | variables)
        self.assertEqual(result.returncode, status, result.stderr)
        return len((self.folder / "runs").read_text().split())

    def test_a_pass_is_reused_and_says_so(self) -> None:
        self.assertEqual([self.runs_after(), self.runs_after()], [1, 1])
        self.assertEqual(json.loads((self.folder / "spec.probe.json").read_text()),
                         {"verdict": "pass", "reused": True})

    def test_any_changed_input_runs_it_again(self) -> None:
        self.runs_after()
        (self.folder / "specs/Pool.tla").write_text("changed")
        self.assertEqual(self.runs_after(), 2)
        (self.folder / "check.sh").write_text(f"# changed\n{CHECK}")
        self.assertEqual(self.runs_after(), 3)
        self.assertEqual(self.runs_after(CTLPOOL_DEEP="other"), 4)

    def test_a_failure_is_never_reused(self) -> None:
        (self.folder / "status").write_text("1")
        self.assertEqual([self.runs_after(1), self.runs_after(1)], [1, 2])


if __name__ == "__main__":
    unittest.main()
