# SPDX-License-Identifier: MIT
"""The library as one header."""

import sys
import unittest

from trial import HERE, KERNEL, ROOT, Trial

# shared.hpp is first met in a branch that may be left out, and is needed after it.
PORTABLE = {
    "ctlpool.hpp": '#if defined(A)\n#  include "a.hpp"\n#elif defined(B)\n#include "b.hpp"\n'
                   '#else\nint platform = 3;\n#endif\n#include <ctlpool/shared.hpp>\n',
    "a.hpp": '#include "shared.hpp"\nint platform = shared + 1;\n',
    "b.hpp": '#include "shared.hpp"\nint platform = shared + 2;\n',
    "shared.hpp": "constexpr int shared = 0;  // é, and no line end",
}


class SingleHeader(Trial):
    def test_single_header(self) -> None:
        header = self.call(ROOT / "run", "single-header", KERNEL)
        self.assertEqual(header,
                         self.call(sys.executable, "-B", ROOT / "tools/single_header.py", KERNEL))
        for line in (ROOT / "LICENSE").read_text().splitlines():
            self.assertIn(line, header)
        self.write("ctlpool/ctlpool.hpp", header)
        # The second file shows that the header defines nothing twice.
        self.write("second.cpp", "#include <ctlpool/ctlpool.hpp>\nstatic_assert(CTLPOOL_VERSION);")
        self.expect_a_task_to_run("-I.", HERE / "first_task.cpp", "second.cpp")

    def test_single_header_with_compose(self) -> None:
        self.write("one.hpp", self.call(ROOT / "run", "single-header", "--compose", KERNEL))
        self.write("group.cpp", '#include "one.hpp"\nusing ctlpool::TaskGroup;\n')
        self.compile("-fsyntax-only", "group.cpp")

    def test_single_header_for_each_platform(self) -> None:
        for name, text in PORTABLE.items():  # as an editor on Windows saves them
            self.write(f"ctlpool/{name}", f"\ufeff#pragma once\n{text}".replace("\n", "\r\n"))
        self.write("one.hpp", self.call(ROOT / "run", "single-header", "."))
        self.write("main.cpp", '#include "one.hpp"\nint main() { return platform + shared; }\n')
        for status, platform in enumerate("ABC", start=1):
            self.compile(f"-D{platform}", "main.cpp", "-o", "app")
            self.call("./app", status=status)

    def test_single_header_names_a_missing_include(self) -> None:
        self.write("ctlpool/ctlpool.hpp", '#include "gone.hpp"\n')
        self.assertIn('ctlpool.hpp includes "gone.hpp"',
                      self.complaint(ROOT / "run", "single-header", "."))


if __name__ == "__main__":
    unittest.main()
