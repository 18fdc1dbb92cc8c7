# SPDX-License-Identifier: MIT
"""Rules that every shipped header keeps."""

import re
import unittest
from functools import cache
from pathlib import Path

from trial import KERNEL, ROOT, Trial

HEADERS = sorted((KERNEL / "ctlpool").rglob("*.hpp"))
LOWER = {"core", "os", "base"}
MAY_INCLUDE = {"core": {"core", "os"}, "os": {"core", "os"}, "base": LOWER,
               "task": LOWER | {"task"}, "queues": LOWER | {"queues"},
               "pool": LOWER | {"task", "queues", "pool"},
               "exec": LOWER | {"task", "queues", "pool", "exec"},
               "compose": LOWER | {"task", "queues", "pool", "exec", "compose"},
               "adapters": {"exec"},
               "ctlpool": {"core", "exec", "compose", "ctlpool"}}

ONE_COMPILER = re.compile(r"\b(?:gnu|clang|msvc)::|\bno_unique_address|\basm\b|\b_Pragma"
                          r"|#\s*pragma (?!once)|\b__(?!cpp_lib_|has_include)\w+")
# The lower-case macros of <windows.h>, and the others that make tempting names.
WINDOWS_MACRO = re.compile(r"\b(?:min|max)\s*\(|\b(?:near|far|small|hyper|interface|pascal|cdecl"
                           r"|Yield|ERROR|IN|OUT|OPTIONAL|DELETE|CONST|VOID)\b")


def uses_of(pattern: re.Pattern[str], headers: list[Path]) -> list[str]:
    return [f"{header}:{number}: {found[0]}" for header in headers
            for number, line in enumerate(header.read_text().splitlines(), start=1)
            if (found := pattern.search(re.sub(r'"(?:\\.|[^"])*"|//.*', "", line)))]


def layer_of(header: Path) -> str:
    return "os" if "os" in header.relative_to(KERNEL).parts else header.parent.name


@cache
def kernel_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', file.read_text(), re.MULTILINE)
    places = ((folder / name).resolve() for name in names for folder in (file.parent, KERNEL))
    return [place for place in places if place in HEADERS]


@cache
def reaches(header: Path, target: Path) -> bool:
    return any(each == target or reaches(each, target) for each in kernel_includes(header))


class Headers(Trial):
    def test_each_header_alone(self) -> None:
        # Most of the time goes into a few large headers. Each is parsed once, and given only to
        # headers that include it anyway.
        bases = [KERNEL / "ctlpool" / name for name in
                 ("exec/thread_pool.hpp", "exec/waitable.hpp", "pool/pool.hpp", "core/sync.hpp")]
        for base in bases:
            self.write(base.name, f"#include <{base.relative_to(KERNEL)}>\n")
            self.compile(f"-I{KERNEL}", "-x", "c++-header", base.name, "-o", f"{base.name}.gch")

        for header in HEADERS:
            with self.subTest(header.name):
                self.assertTrue(header.read_text().startswith("// SPDX-License-Identifier: MIT\n"))
                self.write("alone.cpp", f"#include <{header.relative_to(KERNEL)}>\n" * 2)
                if layer_of(header) in ("core", "os"):
                    flags = ["-fno-exceptions", "-fno-rtti"]
                else:
                    flags = [f"-include{base.name}" for base in bases if reaches(header, base)][:1]
                self.compile("-fsyntax-only", *flags, f"-I{KERNEL}", "alone.cpp")

    def test_portable_spelling(self) -> None:
        outside = [header for header in HEADERS if layer_of(header) != "os"]
        self.assertEqual(uses_of(ONE_COMPILER, outside), [], "use core/os/compiler.hpp")
        self.assertEqual(uses_of(WINDOWS_MACRO, HEADERS), [],
                         "<windows.h> defines these; write (std::min)(a, b), or rename")

    def test_include_direction(self) -> None:
        edges = [(header, target) for header in HEADERS for target in kernel_includes(header)]
        self.assertTrue(edges)
        self.assertEqual([f"{header} includes {target}" for header, target in edges
                          if layer_of(target) not in MAY_INCLUDE[layer_of(header)]], [])

        umbrella = KERNEL / "ctlpool/ctlpool.hpp"
        self.assertEqual([header for header in HEADERS if reaches(umbrella, header)
                          and header.parent.name in ("compose", "adapters")], [])

        system = re.compile(r"#include <.*\.h>")
        self.assertEqual([header for header in HEADERS
                          if layer_of(header) != "os" and system.search(header.read_text())], [])

        specs = list((ROOT / "specs").rglob("*.[ch]pp"))
        self.assertTrue(specs)
        self.assertEqual([file for file in specs if kernel_includes(file)], [])


if __name__ == "__main__":
    unittest.main()
