# SPDX-License-Identifier: MIT
"""reach.py KERNEL EVERY_HEADER.cpp KIND=PROGRAM...

Says which lines of the kernel each kind of check ran, and fails on code that none ran, unless
unreached.toml gives the reason.
"""

import os
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from checks import OWN_KERNEL
from reports.entries import Check, conclude
from reach_counters import export_of, profiles_of, ran_by
from reach_excuses import Excuse, OtherSystem, digest_of, read_excuses
from reach_source import Source, read_sources

OWN_LIST = Path(__file__).resolve().with_name("unreached.toml")
# What the stress under ThreadSanitizer runs is luck, so it is shown and decides nothing.
DECIDING = ("model", "property")


@dataclass(frozen=True)
class Header:
    name: str
    texts: list[str]
    lines: dict[str, set[int]]  # those with code, those that each kind ran whole, and the rest
    needed: set[Excuse]  # those for code that no model ran; real threads may have, by luck
    digest: str | None  # if none of its code is compiled here


def measure(name: str, file: Path, source: Source, ran: dict[str, int],
            excuses: list[Excuse], tested_elsewhere: set[OtherSystem]) -> Header:
    code = missed = source.code()
    digest = digest_of(source) if code and not code & ~source.not_compiled else None
    for kind in DECIDING:
        missed &= ~ran[kind]
    places = {excuse: excuse.characters(source) for excuse in excuses if excuse.file == name}
    bare = missed
    for place in places.values():
        bare &= ~place
    lines = {"lines": source.lines_with(code)}
    lines |= {kind: lines["lines"] - source.lines_with(code & ~ran[kind]) for kind in ran}
    lines["unreached"] = source.lines_with(bare)
    lines["excused"] = source.lines_with(missed) - lines["unreached"]
    if digest and OtherSystem(name, digest) in tested_elsewhere:
        lines = {"not_compiled": lines["lines"], "unreached": set()}
    return Header(name, file.read_bytes().decode(errors="replace").split("\n"), lines,
                  {excuse for excuse, place in places.items() if place & code & ~ran["model"]},
                  digest)


def faults_in(header: Header) -> list[str]:
    unreached = sorted(header.lines["unreached"])
    if unreached and header.digest:
        return [f"{header.name} is not compiled here, and is new or changed. Test it on its own "
                f'system (see ./run matrix --list), then list it with digest = "{header.digest}".']
    return [f"No check runs all of {header.name}:{line}: {header.texts[line - 1].strip()}"
            for line in unreached]


def listing(header: Header) -> str:
    marks = {"model": "M", "property": "P", "tsan": "T", "excused": "-", "not_compiled": "~",
             "unreached": "!"}
    rows = ["".join(mark if number in header.lines.get(key, ()) else " "
                    for key, mark in marks.items()) + f" {number:4} {text}"
            for number, text in enumerate(header.texts, start=1)]
    return "\n".join([f"==== {header.name}", *rows, ""])


def survey(kernel: Path, unit: Path, programs: dict[str, list[Path]]) -> Check:
    is_own = kernel.resolve() == OWN_KERNEL
    list_file = OWN_LIST if is_own else kernel / "unreached.toml"
    entries = [entry for file in {OWN_LIST, list_file} if file.exists()
               for entry in read_excuses(file)]
    excuses = [entry for entry in entries if isinstance(entry, Excuse)]
    tested_elsewhere = {entry for entry in entries if isinstance(entry, OtherSystem)}
    with ThreadPoolExecutor() as threads:
        exports = {kind: threads.submit(export_of, programs[kind]) for kind in programs}
        sources = read_sources(kernel, unit)
    ran = {kind: ran_by(export.result(), sources) for kind, export in exports.items()}
    headers = [measure(file.relative_to(kernel / "ctlpool").as_posix(), file, source,
                       {kind: ran[kind][file] for kind in ran}, excuses, tested_elsewhere)
               for file, source in sources.items()]
    page = unit.with_name("lines.txt")
    page.write_text("".join(map(listing, headers)), encoding="utf-8", errors="replace")

    faults = [fault for header in headers for fault in faults_in(header)]
    if faults:
        faults.append(f"Add a model or a property that does, or give the reason in {list_file}.")
    if is_own:  # a user's copy may well lack some of the code
        faults += [f"{OWN_LIST.name} lists code that the models run, or that {excuse.file} does "
                   f"not have exactly once: {excuse.code}" for excuse in excuses
                   if not any(excuse in header.needed for header in headers)]
        faults += [f"{OWN_LIST.name} has a digest of {entry.file}, which is gone or compiled here"
                   for entry in tested_elsewhere
                   if not any(header.digest for header in headers if header.name == entry.file)]
    counts: Counter[str] = Counter()
    for header in headers:
        counts.update({key: len(lines) for key, lines in header.lines.items()})
    return {"verdict": "fail" if faults else "pass", "counts": counts,
            "note": "\n".join(faults) or f"Line by line: {page}"}


def outcome(kernel: Path, unit: Path, programs: dict[str, list[Path]]) -> Check:
    if not all(programs.get(kind) and all(map(profiles_of, programs[kind]))
               for kind in {*DECIDING, *programs}):
        return {"verdict": "skipped", "note": "It counts what ran in a whole ./run verify."}
    try:
        return survey(kernel, unit, programs)
    except subprocess.CalledProcessError as error:
        return {"verdict": "fail", "note": f"{error.cmd[0]} failed: {os.fsdecode(error.stderr)}"}
    except (OSError, ValueError) as error:
        return {"verdict": "fail", "note": str(error)}


def main() -> None:
    kernel, unit, *pairs = sys.argv[1:]
    programs: dict[str, list[Path]] = defaultdict(list)
    for kind, program in (pair.split("=", 1) for pair in pairs):
        programs[kind].append(Path(program))
    conclude("reach.unreached_code", outcome(Path(os.path.abspath(kernel)), Path(unit), programs))


if __name__ == "__main__":
    main()
