# SPDX-License-Identifier: MIT
"""Prints the whole library as one header."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from checks import hash_headers

ROOT = Path(__file__).resolve().parent.parent


def expand(header: Path, kernel: Path, done: set[Path]) -> Iterator[str]:
    if header in done:
        return
    done.add(header)
    yield f"// ---- {header.relative_to(kernel)}"
    for line in header.read_text().splitlines():
        include = re.match(r'#include (?:"(.+?)"|<(ctlpool/.+?)>)', line)
        if include:
            path = header.parent / include[1] if include[1] else kernel / include[2]
            yield from expand(path.resolve(), kernel, done)
        elif not line.startswith(("#pragma once", "// SPDX-")):
            yield line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", nargs="?", type=Path, default=ROOT / "kernel",
                        help="the folder that holds ctlpool/")
    kernel = parser.parse_args().kernel.resolve()
    umbrella = kernel / "ctlpool/ctlpool.hpp"
    if not umbrella.is_file():
        parser.error(f"{umbrella} does not exist")
    licence = (f"// {line}".rstrip() for line in (ROOT / "LICENSE").read_text().splitlines())
    print("// SPDX-License-Identifier: MIT", *licence, "//",
          f"// Generated from the headers with SHA-256 {hash_headers(kernel)}",
          "#pragma once", *expand(umbrella, kernel, set()), sep="\n")


if __name__ == "__main__":
    main()
