# SPDX-License-Identifier: MIT
"""walk_through.py PAGE [--in-checkout]: does what a page tells its reader to, in an empty folder.

A block that follows a line ending in a file's name, as in "Save this as `app.cpp`:", is that
file's text, or a change to it if the block is a diff. In a console block, each line that starts
with "$ " is run, and must print the lines below it. There "..." stands for anything. A command
must succeed, unless the next one is "echo $?".
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from docs import FENCED, file_named_before, line_of

ROOT = Path(__file__).resolve().parent.parent
ASK_STATUS = "echo $?"


class Mismatch(Exception):
    pass


def change(file: Path, diff: str) -> None:
    def side(signs: str) -> str:
        return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in signs)

    text = file.read_text()
    if text.count(side(" -")) != 1:
        raise Mismatch(f"{file.name} does not have the lines to change exactly once")
    file.write_text(text.replace(side(" -"), side(" +")))


def is_shown_by(shown: str, printed: str) -> bool:
    """A line of dots alone also stands for no line at all."""
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else
                      ".*".join(map(re.escape, line.split("..."))) + r" *\n"
                      for line in shown.splitlines())
    return re.fullmatch(pattern, printed) is not None


def type_commands(session: str, folder: Path) -> None:
    entries = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    if not session.startswith("$ "):
        raise Mismatch("a console block must start with a command")
    status = 0
    for index, (command, shown) in enumerate(entries):
        result = subprocess.run(
            ["bash", "-c", f"(exit {status}); {command}"], cwd=folder, text=True,
            env=os.environ | {"CTLPOOL": str(ROOT)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        status = result.returncode
        may_fail = any(following == ASK_STATUS for following, _ in entries[index + 1:index + 2])
        if not is_shown_by(shown, result.stdout) or (status != 0 and not may_fail):
            raise Mismatch(f"$ {command}\nexited with {status}, and printed:\n{result.stdout}")


def follow(page: Path, folder: Path) -> str | None:
    """The first step that does not go as the page says."""
    blocks = list(FENCED.finditer(page.read_text()))
    for block in blocks:
        language, text = block.groups()
        name = file_named_before(block)
        try:
            if language == "console":
                type_commands(text, folder)
            elif name and language == "diff":
                change(folder / name, text)
            elif name:
                (folder / name).write_text(text)
        except Mismatch as mismatch:
            return f"{page}:{line_of(block)}: {mismatch}"
    return None if any(block[1] == "console" for block in blocks) else f"{page} has no command"


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--in-checkout", action="store_true",
                        help="make the folder look like the checkout, but for its build folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ctlpool-reader-") as folder:
        for entry in ROOT.iterdir() if arguments.in_checkout else ():
            if entry.name not in ("build", "a.out"):
                Path(folder, entry.name).symlink_to(entry)
        return follow(arguments.page, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
