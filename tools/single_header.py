# SPDX-License-Identifier: MIT
"""Prints ctlpool as one header."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from checks import OWN_KERNEL, hash_headers

DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*(.*)")
OWN_HEADER = re.compile(r'"(.+?)"|<(ctlpool/.+?)>')


def expand(header: Path, kernel: Path, present: set[Path]) -> Iterator[str]:
    """`present` holds the headers that the compiler has certainly read by this point.

    One that came in under an #if may have been left out, so it is written again where it is next
    included. A guard around each header keeps the compiler from reading it twice.
    """
    if header in present:
        return
    present.add(header)
    name = header.relative_to(kernel).as_posix()
    guard = "CTLPOOL_HAS_" + re.sub(r"\W+", "_", name.removeprefix("ctlpool/")).upper()
    yield from (f"// ---- {name}", f"#ifndef {guard}", f"#define {guard}")
    branches = [present]
    for line in header.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n"):
        directive = DIRECTIVE.match(line)
        word, rest = directive.groups() if directive else ("", "")
        if word.startswith(("el", "endif")):
            branches.pop()
        if word.startswith(("if", "el")):
            branches.append(set(branches[-1]))
        if word == "include" and (own := OWN_HEADER.match(rest)):
            path = (header.parent / own[1] if own[1] else kernel / own[2]).resolve()
            if not (path.is_file() and path.is_relative_to(kernel)):
                sys.exit(f"{header} includes {own[0]}, which is not a file of {kernel}")
            yield from expand(path, kernel, branches[-1])
        elif not (word == "pragma" and rest.startswith("once") or line.startswith("// SPDX-")):
            yield line
    yield f"#endif  // {guard}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run single-header", description=__doc__)
    parser.add_argument("kernel", nargs="?", type=Path, default=OWN_KERNEL, metavar="DIR",
                        help="the folder that holds ctlpool/; kernel/ unless given")
    parser.add_argument("--compose", action="store_true",
                        help="also what <ctlpool/compose.hpp> adds: continuations, groups, loops")
    arguments = parser.parse_args()
    kernel = arguments.kernel.resolve()
    umbrella = kernel / "ctlpool" / ("compose.hpp" if arguments.compose else "ctlpool.hpp")
    if not umbrella.is_file():
        parser.error(f"{umbrella} does not exist")
    licence = (OWN_KERNEL.parent / "LICENSE").read_text(encoding="utf-8")
    lines = ["// SPDX-License-Identifier: MIT",
             *(f"// {line}".rstrip() for line in licence.splitlines()), "//",
             f"// Generated from the headers with SHA-256 {hash_headers(kernel)}",
             "#pragma once", *expand(umbrella, kernel, set()), ""]
    sys.stdout.buffer.write("\n".join(lines).encode(errors="surrogateescape"))


if __name__ == "__main__":
    main()
