# SPDX-License-Identifier: MIT
"""models_left_out.py PROGRAM NAME...: fails if the program has a model that is not named.

CMake reads the names from the sources, and cannot see one that is computed.
"""

import os
import subprocess
import sys

from reports.entries import conclude


def main() -> None:
    program, *named = sys.argv[1:]
    built = os.fsdecode(subprocess.check_output([program, "--list"])).splitlines()
    note = "\n".join(f"Nothing runs the model '{name}'. Write Model variable({{\"name\", ..., "
                     "with no bracket, semicolon or backslash in the name."
                     for name in built if name not in named)
    conclude("model.none_is_left_out", {"verdict": "fail" if note else "pass", "note": note,
                                        "counts": {"models": len(built)}})


if __name__ == "__main__":
    main()
