# SPDX-License-Identifier: MIT
"""The checker's schedules a second, beside those of an earlier commit."""

import argparse
import json
import os
import statistics
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROGRAMS: dict[str, list[str]] = {
    "locks": [], "googletest": ["-lgtest_main", "-lgtest"], "pool": []}
COUNTS = ("executions", "random_executions", "graph_executions")


def rate(checkout: Path, build: Path, program: str) -> float:
    """Both checkers get this checkout's headers."""
    subprocess.run([checkout / "run", "check", "--seconds", "5", HERE / f"{program}.cpp", "--",
                    f"-I{ROOT / 'kernel'}", *PROGRAMS[program]], check=True, capture_output=True,
                   env=os.environ | {"CTLPOOL_BUILD_DIR": str(build)})
    [entry] = json.loads((build / "check/evidence.json").read_text())
    return float(sum(entry["counts"].get(name, 0) for name in COUNTS) / entry["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench checker", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--against", default="8ba2890", metavar="COMMIT")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    arguments = parser.parse_args()
    archive = subprocess.run(["git", "archive", arguments.against], cwd=ROOT,
                             stdout=subprocess.PIPE)
    if archive.returncode != 0:
        parser.error(f"this checkout has no commit '{arguments.against}'")
    earlier = arguments.build / f"at-{arguments.against}"
    earlier.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "x", "-C", earlier], input=archive.stdout, check=True)

    print(f"| Program | {arguments.against} | Now | Ratio |\n|---|---|---|---|")
    for program in PROGRAMS:
        rounds = [(rate(earlier, earlier / "build", program), rate(ROOT, arguments.build, program))
                  for _ in range(arguments.rounds)]
        before, now = (statistics.median(pair[side] for pair in rounds) for side in (0, 1))
        print(f"| {program} | {before:,.0f} | {now:,.0f} | {now / before:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
