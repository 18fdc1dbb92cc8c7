# SPDX-License-Identifier: MIT
"""check_tables.py ROOT KERNEL: the manual's tables of actions, orders and traps are true."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ACTION = re.compile(r'"([A-Z][a-z]+(?:[A-Z][a-z]+)*)"')
PART_ACTION = re.compile(r'"((?:Future|Timer|Wait|Group)\.(?!New"|Destroy")\w+)"')
WEAK_ORDER = re.compile(r"memory_order_(\w+)")
# clang-format leaves a definition at most one level in, and a statement of a free function there.
DEFINITION = re.compile(r"(?:  )?(?:\[\[.*\]\] )?(?!return |const )"
                        r"(?:[\w:<>*&]+ )+(\w+)\((?:.*[,({}])?$")

Row = tuple[str, ...]


def uses(kernel: Path, pattern: re.Pattern[str]) -> Iterator[Row]:
    """Each match outside a comment, with its file and the function that it is in."""
    for header in sorted(kernel.rglob("*.hpp")):
        function = ""
        for line in header.read_text().splitlines():
            code = line.partition("//")[0].rstrip()
            if definition := DEFINITION.match(code):
                function = definition[1]
            for found in pattern.findall(code):
                yield found, str(header.relative_to(kernel)), function


def rows(page: Path) -> Iterator[Row]:
    """From table rows that start: | `name`, `name` | `file` | `function`, `function` |"""
    row = re.compile(r"^\| (`[^|]+`) \| `(\S+\.hpp)` \| (`[^|]+`) \|", re.MULTILINE)
    for names, file, functions in row.findall(page.read_text()):
        for name in re.findall(r"`([\w.]+)`", names):
            yield from ((name, file, function) for function in re.findall(r"`(\w+)`", functions))


def differences(page: Path, in_kernel: set[Row]) -> list[str]:
    listed = set(rows(page))
    return ([f"{page.name} lacks {row}" for row in sorted(in_kernel - listed)]
            + [f"{page.name} lists {row}, which is not so" for row in sorted(listed - in_kernel)])


def trap_differences(page: Path, kernel: Path) -> list[str]:
    """Each row quotes some words of one of explain()'s lines."""
    source = re.sub(r'"\s+"', "", (kernel / "exec/explain.hpp").read_text())
    traps = re.findall(r'^  say_if\([^"]*(".*?")\);$', source, re.MULTILINE | re.DOTALL)
    quotes = re.findall(r'^\| "(.+?)" \|', page.read_text(), re.MULTILINE)
    return ([f"{page.name} lacks the trap {trap}" for trap in traps
             if not any(quote in trap for quote in quotes)]
            + [f'explain() never says "{quote}"' for quote in quotes
               if not any(quote in trap for trap in traps)])


def problems_in(root: Path, kernel: Path) -> list[str]:
    # The platform layer takes no steps, and Windows names its functions as the spec does actions.
    actions = {use for use in uses(kernel, ACTION) if not use[1].startswith("core/os/")}
    modules = "\n".join(module.read_text() for module in (root / "specs").glob("*.tla"))
    return (differences(root / "docs/kernel/actions.md", actions)
            + differences(root / "docs/kernel/spec-futures.md", set(uses(kernel, PART_ACTION)))
            + differences(root / "docs/kernel/memory-orders.md", set(uses(kernel, WEAK_ORDER)))
            + trap_differences(root / "docs/use/sizing.md", kernel)
            + [f"no TLA+ module defines {name}" for name, _, _ in sorted(actions)
               if not re.search(rf"^{name}\b.*==", modules, re.MULTILINE)])


if __name__ == "__main__":
    sys.exit("\n".join(problems_in(Path(sys.argv[1]), Path(sys.argv[2]))) or None)
