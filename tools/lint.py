# SPDX-License-Identifier: MIT
"""lint.py BUILD_DIR [PATH...]: runs every linter on the files under the paths, or on all."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = (ROOT / "run", ROOT / ".ci/run")
LICENSED = (".hpp", ".cpp", ".py", ".sh", ".cmake")
OPTIONAL = ("folly", "taskflow", "stdexec_scheduler")  # compiled where that library is installed
FORMAT_VERSION = 14  # others lay out a few of the files differently

Job = tuple[str, list[str]]  # a title and a command


def project_files(paths: list[Path]) -> list[Path]:
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        cwd=ROOT, text=True)
    files = (ROOT / name for name in listing.split("\0"))
    return [file for file in files if file.is_file() and any(map(file.is_relative_to, paths))]


def sources_of(unit: Path) -> set[Path]:
    """The project's files in a translation unit, which is most often one whole target."""
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())}


def tidy_jobs(build: Path, sources: set[Path]) -> tuple[list[Job], set[Path]]:
    """Jobs that parse each source once, and the sources that no target compiles."""
    commands = json.loads((build / "compile_commands.json").read_text())
    units = {Path(command["file"]) for command in commands}
    jobs, left = [], set(sources)
    for unit in sorted(units, key=lambda unit: (-len(sources_of(unit)), unit)):
        covered = sources_of(unit) & left
        if covered:
            left -= covered
            title = f"clang-tidy {min(covered).relative_to(ROOT)} ({len(covered)} in all)"
            jobs.append((title, ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy",
                                 "-p", str(build), str(unit)]))
    return jobs, left


def find_clang_format() -> str | None:
    for name in filter(shutil.which, (f"clang-format-{FORMAT_VERSION}", "clang-format")):
        if f"version {FORMAT_VERSION}." in subprocess.check_output([name, "--version"], text=True):
            return name
    return None


def other_jobs(build: Path, files: list[Path]) -> list[Job]:
    def having(*suffixes: str) -> list[str]:
        return [str(file) for file in files if file.suffix in suffixes]

    shell = having(".sh") + [str(file) for file in files if file in SCRIPTS]
    linters = [(["flake8"], having(".py")), (["shellcheck", "--external-sources"], shell)]
    workflows = [file for file in having(".yml") if "workflow" in file.removeprefix(str(ROOT))]
    if shutil.which("actionlint"):
        linters.append((["actionlint"], workflows))
    elif workflows:
        print("skipped         actionlint, which is not installed")
    if clang_format := find_clang_format():
        linters.append(([clang_format, "--dry-run", "--Werror"], having(".hpp", ".cpp")))
    elif having(".hpp", ".cpp"):
        print(f"skipped         clang-format, since the layout is that of version {FORMAT_VERSION}")
    # Folders are separate programs, and may use the same module names.
    for folder in sorted({Path(file).parent for file in having(".py")}):
        linters.append((["mypy", f"--cache-dir={build}/mypy"],
                        [file for file in having(".py") if Path(file).parent == folder]))
    return [(f"{command[0]} ({len(names)} files)", command + names)
            for command, names in linters if names]


def passes(job: Job) -> bool:
    title, command = job
    start = time.monotonic()
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True)
    ok = result.returncode == 0
    print(f"{'ok    ' if ok else 'FAILED'} {time.monotonic() - start:5.1f} s  {title}\n"
          f"{'' if ok else result.stdout}", end="", flush=True)
    return ok


def main() -> None:
    build, *paths = (Path(argument).resolve() for argument in sys.argv[1:])
    files = project_files(paths or [ROOT])
    if not files:
        sys.exit(f"lint: the project has no file under {' '.join(sys.argv[2:])}")
    jobs, uncompiled = tidy_jobs(build, {file for file in files if file.suffix == ".cpp"})
    problems = [f"{file}: no target compiles it, so clang-tidy cannot check it"
                for file in sorted(uncompiled) if file.stem not in OPTIONAL]
    problems += [f"{file}: no SPDX line" for file in files if file.suffix in LICENSED
                 and "SPDX-License-Identifier: MIT" not in file.read_text()[:200]]
    workers = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(workers) as pool:
        results = list(pool.map(passes, other_jobs(build, files) + jobs))
    for problem in problems:
        print(f"FAILED {problem}")
    failures = results.count(False) + len(problems)
    print(f"lint found problems in {failures} places" if failures else "lint is clean")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
