# SPDX-License-Identifier: MIT
import unittest

from docs import problems_in
from scratch import ScratchTest


class DocsTest(ScratchTest):
    def problems(self, readme: str) -> list[str]:
        self.write("docs/examples/a.cpp", "int main() {\n  one();\n  two();\n  three();\n}\n")
        self.write("bench/b.cpp", "timed();\n")
        self.write("docs/page.md", "# The `run` script, in full\n```sh\n# comment\n```\n")
        self.write("README.md", readme)
        return problems_in(self.folder)

    def test_accepts_an_excerpt_at_any_indentation(self) -> None:
        self.assertEqual(self.problems("- item\n  ```cpp\n  one();\n  two();\n  ```\n"), [])

    def test_refuses_anything_else(self) -> None:
        for code in ("one();\nthree();", "ne();", "one()", "timed();"):
            with self.subTest(code):
                [problem] = self.problems(f"text\n\n```cpp\n{code}\n```\n")
                self.assertIn("README.md:3: this block", problem)

    def test_accepts_links_that_resolve_and_ignores_code(self) -> None:
        self.assertEqual(self.problems(
            "# Top\n[a](docs/page.md#the-run-script-in-full) [b](#top) [c](https://example.org)\n"
            "`[&](int x)`\n```text\n[](auto body)\n```\n"), [])

    def test_refuses_a_missing_file_or_heading(self) -> None:
        for link in ("[a](docs/gone.md)", "![a](gone.svg)", "[a](docs/page.md#comment)",
                     "[a]: gone.md", '<img src="gone.png">'):
            with self.subTest(link):
                self.assertEqual(len(self.problems(link)), 1)


if __name__ == "__main__":
    unittest.main()
