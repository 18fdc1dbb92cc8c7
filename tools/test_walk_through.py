# SPDX-License-Identifier: MIT
import unittest

from scratch import ScratchTest
from walk_through import follow

NOTE = "Save this as `note.txt`:\n\n```text\none\ntwo\nthree\n```\n"


class WalkThroughTest(ScratchTest):
    def problem(self, session: str, before: str = NOTE) -> str:
        page = self.write("page.md", f"{before}\n```console\n{session}\n```\n")
        return follow(page, self.folder) or ""

    def test_accepts_what_is_printed_and_what_is_cut(self) -> None:
        for shown in ("one\ntwo\nthree", "...\nthree", "o...\n...\ntwo\n...", "..."):
            with self.subTest(shown):
                self.assertEqual(self.problem(f"$ cat note.txt\n{shown}"), "")

    def test_refuses_other_output(self) -> None:
        for shown in ("one\nthree", "one\ntwo", "...\nthree\n...\none", "o...three", "on.\n..."):
            with self.subTest(shown):
                self.assertIn("page.md:9: $ cat note.txt", self.problem(f"$ cat note.txt\n{shown}"))

    def test_a_failure_must_be_shown(self) -> None:
        self.assertIn("exited with 3", self.problem("$ exit 3"))
        self.assertEqual(self.problem("$ exit 3\n$ echo $?\n3"), "")
        self.assertIn("printed:\n3", self.problem("$ exit 3\n$ echo $?\n1"))

    def test_applies_a_change(self) -> None:
        def changing(old: str) -> str:
            return f"{NOTE}Change `note.txt`:\n```diff\n one\n-{old}\n+2\n```\n"

        self.assertEqual(self.problem("$ cat note.txt\none\n2\nthree", changing("two")), "")
        self.assertIn("exactly once", self.problem("$ true", changing("three")))

    def test_refuses_a_page_that_runs_nothing(self) -> None:
        self.assertIn("no command", follow(self.write("page.md", NOTE), self.folder) or "")
        self.assertIn("start with a command", self.problem("true"))


if __name__ == "__main__":
    unittest.main()
