# SPDX-License-Identifier: MIT
"""unreached.py TOOLCHAIN: prints the code of core/, pool/ and queues/ that no model runs,
and fails unless the table in docs/mutants.md names just those functions.

It uses clang's regions. Line counts would call `if (rare) return x;` reached whenever the test is.
"""

import dataclasses
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from catalogue import Problem
from planting import replaced, write_copy
from programs import HERE, Fields, Toolchain, all_races, run_models, write_evidence

LAYERS = ("core", "pool", "queues")
TOOLS = ("clang++", "llvm-profdata", "llvm-cov")
PREEMPTIONS = 2
PAGE = HERE.parents[1] / "docs/mutants.md"

Position = tuple[int, int]  # line and column


@dataclasses.dataclass
class Region:
    end: Position
    count: int = 0


# By start, since an instantiation that discards a branch of `if constexpr` gives it another end.
Regions = dict[Position, Region]


def run_with_counters(toolchain: Toolchain, program: Path) -> int:
    """Returns the number of models."""
    raw = program.with_suffix(".raw")
    dataclasses.replace(toolchain, compiler="clang++").build(
        program, toolchain.kernel, all_races(), "-fprofile-instr-generate", "-fcoverage-mapping")
    results, output = run_models(program, "*", PREEMPTIONS, LLVM_PROFILE_FILE=str(raw))
    if any(result["verdict"] != "pass" for result in results):
        raise Problem(f"A model fails, so its search stopped early:\n{output}")
    subprocess.run(["llvm-profdata", "merge", raw, "-o", f"{program}.profile"], check=True)
    return len(results)


def read_counters(program: Path) -> dict[Path, Regions]:
    """Summed over all instantiations."""
    export = subprocess.check_output(["llvm-cov", "export", program,
                                      f"-instr-profile={program}.profile"])
    files: dict[Path, Regions] = {}
    for function in json.loads(export)["data"][0]["functions"]:
        paths = [Path(name).resolve() for name in function["filenames"]]
        for line, column, last_line, last_column, count, file, _, kind in function["regions"]:
            if kind == 0:  # code, and not a gap or a macro
                end = last_line, last_column
                region = files.setdefault(paths[file], {}).setdefault((line, column), Region(end))
                region.end = max(region.end, end)
                region.count += count
    return files


def outermost_unreached(regions: Regions) -> list[Position]:
    starts, covered_to = [], (0, 0)
    for start, region in sorted(regions.items()):
        if region.count == 0 and start >= covered_to:
            starts.append(start)
            covered_to = region.end
    return starts


def never_compiled(lines: list[str], regions: Regions) -> list[Position]:
    """A template that nothing instantiates has no region, so look for its functions' braces."""
    opens_body = re.compile(r"(?! *(//|concept |if |for |while |\} else))"
                            r".*\)( const| noexcept)* \{")
    mapped = {line for start, region in regions.items()
              for line in range(start[0], region.end[0] + 1)}
    return [(number, 1) for number, text in enumerate(lines, start=1)
            if opens_body.match(text) and number not in mapped]


def function_at(lines: list[str], number: int) -> str:
    """The name in the nearest line above that begins like a definition."""
    definition = re.compile(
        r" {0,4}(?!requires|return |else |const [\w:<>]+ \w+\()(?:\[\[.*?\]\] )?"
        r"(?:[\w:<>,*&]+ |decltype\(auto\) )*(?!(?:if|for|while|switch)\b)"
        r"(operator\S+?|~?\w+)\((?!.*\);$)")
    for text in reversed(lines[:number]):
        if match := definition.match(text):
            return match[1]
    return "?"


def print_unreached(kernel: Path, files: dict[Path, Regions]) -> set[tuple[str, str]]:
    functions = set()
    for header in sorted(file for layer in LAYERS for file in (kernel / layer).glob("*.hpp")):
        name, regions = header.relative_to(kernel).as_posix(), files.get(header, {})
        lines = header.read_text(encoding="utf-8").splitlines()
        starts = outermost_unreached(regions) + never_compiled(lines, regions)
        for line in sorted({line for line, _ in starts}):
            function = function_at(lines, line)
            functions.add((name, function))
            print(f"{name}:{line}: in {function}: {lines[line - 1].strip()}")
    return functions


def compare_with_page(found: set[tuple[str, str]]) -> None:
    """A row is: | `file` | `function`, `function` or "all" | why |."""
    rows = re.findall(r"^\| `(\w+/\w+\.hpp)` \| (.*?) \|", PAGE.read_text(encoding="utf-8"), re.M)
    listed = {(file, name) for file, cell in rows for name in re.findall(r"`(.+?)`", cell)}
    listed |= {entry for entry in found if (entry[0], "all") in rows}
    differences = [f"{name} in {file} is unreached and not listed" for file, name in found - listed]
    differences += [f"{name} in {file} is listed and reached" for file, name in listed - found]
    if differences:
        raise Problem(f"{PAGE.name} is out of date: {'; '.join(sorted(differences))}.")


def survey(toolchain: Toolchain, program: Path) -> Fields:
    # A copy, so that an edit made meanwhile cannot shift the lines under the counters.
    copy = program.parent.resolve() / "kernel"
    write_copy(toolchain.kernel, copy, [], replaced)
    kernel = copy / "ctlpool"
    models = run_with_counters(dataclasses.replace(toolchain, kernel=copy), program)
    files = read_counters(program)
    compare_with_page(print_unreached(kernel, files))
    counts = [region.count for file, regions in files.items() for region in regions.values()
              if file.parent.parent == kernel and file.parent.name in LAYERS]
    return {"models": models, "regions": len(counts), "unreached_regions": counts.count(0)}


def main() -> None:
    toolchain = Path(sys.argv[1])
    start = time.monotonic()
    entry: Fields = {"kind": "model", "name": "unreached_code", "verdict": "pass", "counts": {},
                     "bounds": {"preemptions": PREEMPTIONS}, "promises": [], "note": ""}
    if not all(map(shutil.which, TOOLS)):
        entry |= {"verdict": "skipped", "note": f"It needs {', '.join(TOOLS)}."}
    else:
        try:
            entry["counts"] = survey(Toolchain.read(toolchain), toolchain.parent / "counted/models")
        except Problem as problem:
            entry |= {"verdict": "fail", "note": str(problem)}
    print(f"{entry['verdict']}: {entry['note'] or entry['counts']}")
    write_evidence(entry | {"seconds": round(time.monotonic() - start, 3)})
    sys.exit({"pass": 0, "fail": 1, "skipped": 77}[entry["verdict"]])


if __name__ == "__main__":
    main()
