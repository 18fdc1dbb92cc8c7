# SPDX-License-Identifier: MIT
"""docs.py ROOT: every C++ block in the manual is an excerpt of a source, and every link resolves.

./run lint in turn fails on a source file that no target compiles.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

# Not bench/, which the tests do not build.
COMPILED_FOLDERS = ("kernel", "specs", "models", "proptests", "tsan", "docs")
FENCED = re.compile(r"^[ \t]*```(\S*)[^\n]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]:\s+(\S+)|<img[^>]*\ssrc=\"([^\"]+)\"",
                  re.MULTILINE)


def without_indentation(text: str) -> str:
    """Whole lines only, so that a match cannot start or end inside one."""
    return "\n" + "".join(f"{line.strip()}\n" for line in text.strip().splitlines())


def prose_of(text: str) -> str:
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), text)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ +(.*)", prose_of(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
            for heading in headings}


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def file_named_before(block: re.Match[str]) -> str | None:
    """The file that a walk-through has its reader write or change. walk_through.py compiles it."""
    named = re.search(r"(?:Save this as|Change) `([\w./-]+)`:\s*\Z", block.string[:block.start()])
    return named[1] if named else None


def stale_blocks(page: Path, sources: list[str]) -> Iterator[str]:
    for block in FENCED.finditer(page.read_text()):
        if page.name == "walk-through.md" and file_named_before(block):
            continue
        excerpt = without_indentation(block[2])
        if block[1].lower() in ("cpp", "c++") and not any(excerpt in text for text in sources):
            yield f"{page}:{line_of(block)}: this block is not an excerpt of any source file"


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`\n]*`", "code", prose_of(page.read_text()))
    for link in LINK.finditer(prose):
        address = link[1] or link[2] or link[3]
        if re.match(r"[a-z]+:", address):
            continue
        path, _, anchor = unquote(address).partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{page}:{line_of(link)}: {address} does not exist"
        elif anchor and target.suffix == ".md" and anchor not in anchors_of(target):
            yield f"{page}:{line_of(link)}: {target.name} has no heading #{anchor}"


def problems_in(root: Path) -> list[str]:
    def files(pattern: str) -> list[Path]:
        return [file for folder in COMPILED_FOLDERS for file in (root / folder).rglob(pattern)]

    sources = [without_indentation(file.read_text()) for file in files("*.[ch]pp")]
    return [problem for page in [root / "README.md", *sorted(files("*.md"))]
            for problem in (*stale_blocks(page, sources), *broken_links(page))]


if __name__ == "__main__":
    sys.exit("\n".join(problems_in(Path(sys.argv[1]))) or None)
