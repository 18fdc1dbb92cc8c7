# SPDX-License-Identifier: MIT
"""selection.py names|targets BUILD_DIR CTEST_OPTIONS...

Prints the tests that the options select, or the build outputs that their commands mention, so that
replaying one check does not compile all the others.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True).stdout


def selected_names(build: Path, options: list[str]) -> list[str]:
    listing = output_of("ctest", "--test-dir", str(build), "--show-only=json-v1", *options)
    return [test["name"] for test in json.loads(listing[listing.index("{"):])["tests"]]


def targets_of(build: Path, names: list[str]) -> list[str]:
    # As CMake spells it, which a link or a ".." can make differ from the way that it was given.
    [prefix] = re.findall(r"(?m)^CMAKE_CACHEFILE_DIR:INTERNAL=(.*)",
                          (build / "CMakeCache.txt").read_text())
    # CTest's own listing leaves out the command of a test whose program is not built yet.
    mentioned = set()
    for script in build.rglob("CTestTestfile.cmake"):
        for name, command in re.findall(r"(?m)^add_test\(\[=+\[(.*?)\]=+\] (.*)\)$",
                                        script.read_text().replace("\\$", "$")):
            if name in names:
                mentioned.update(re.findall(re.escape(f"{prefix}/") + r'([^";]+)', command))
    rules = output_of("ninja", "-C", str(build), "-t", "targets", "all").splitlines()
    outputs = {rule.rpartition(": ")[0] for rule in rules if not rule.endswith(": phony")}
    return sorted(mentioned & outputs)


def main() -> None:
    what, folder, *options = sys.argv[1:]
    build = Path(folder)
    names = selected_names(build, options)
    for line in names if what == "names" else targets_of(build, names):
        print(line)


if __name__ == "__main__":
    main()
