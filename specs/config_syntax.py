# SPDX-License-Identifier: MIT
"""config_syntax.py EXPLORER: a .cfg reads alike however it is laid out, or is refused with why."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from evidence import Failed, Fields, run_check

CLEAN = """CONSTANTS
  Core = 1
  Max = 2
  OwnerCalls = {"shutdown", "await"}
  RivalCalls = {}
  CoreTimeout = FALSE
  Capacity = 255 ThreadsFirst = FALSE Timeouts = FALSE StartFailures = 0 JdkRule = FALSE
  Submitters = 1 TasksEach = 1 NewCore = 1 NewMax = 1
SPECIFICATION Spec
INVARIANTS OneFate Drains
CHECK_DEADLOCK FALSE
"""

# Each replaces its first text by its second, and must change nothing.
LAYOUTS = [
    ("\n", "\r\n"), ("\n", "\r"), ("\n", " "), ("\n", "  \n\n"), (" ", "\t"), (" = ", "="),
    (" = ", "\n=\n"), (", ", ","), (", ", ",\n    "), ("{}", "{\n}"), ("CONSTANTS", "CONSTANT"),
    ("CONSTANTS", "\ufeffCONSTANTS"), ("CONSTANTS", ""), ("Max = 2", "Max = 7 CONSTANT Max = 2"),
    ("Drains", "INVARIANT Drains"), ("\n", " \\* Max = 7, déjà (* \n"),
    ("Max = 2", "Max = 2 (*\n Max = 7\n*)"), ("Max = 2", "Max = 2 (* (* *) Max = 7 *)"),
    ('"await"', '"await" (* , "resize" *)'), ("{}", '{} \\* {"shutdown_now"}'),
    ("SPECIFICATION Spec", "INIT Init NEXT Next"), ("Max = 2", "Max = 2\n# Max = 7"),
]

# Each replaces its first text by its second, and must be refused in words that hold its third.
MISTAKES = [
    ("Max = 2", "", "it has no `Max = ...`"),
    ("Max = 2", "(* Max = 2 *)", "it has no `Max = ...`"),
    ("Max = 2", "Max =", "line 4: expected a value for Max, but found `OwnerCalls`"),
    ("Max = 2", "Max 2", "line 3: `Max` is no keyword, and no `=` follows it"),
    ("Max = 2", "Max = -2", "line 3: expected a value for Max, but found `-`"),
    ("Max = 2", "Max = 256", "line 3: expected a number from 0 to 255 for Max"),
    ("Max = 2", "Max = 2x", "line 3: expected a number from 0 to 255 for Max"),
    ("Max = 2", "Max = 1 + 1", "line 3: expected a name or a keyword, but found `+`"),
    ("Max = 2", "Max <- Two", "line 3: only TLC can replace Max"),
    ("Max = 2", "Max = 2 (* (* *)", "line 3: `(*` is never closed"),
    ("Max = 2", "(*\r\n*) Max\u00a0= 2", "line 4: outside comments, only plain ASCII"),
    ("CoreTimeout = FALSE", "CoreTimeout = false", "line 6: expected TRUE or FALSE for Core"),
    ('"await"', '\n"wait"', "line 5: expected one of"),
    ('"await"', "await", "line 4: expected one of"),
    ('"await"', '"await', "line 4: a string is not closed"),
    ('"await"}', '"await"', "line 5: expected `,` or `}` in OwnerCalls"),
    ('"await"}', '"await",}', "line 4: expected a value for OwnerCalls"),
    ("{}", '"await"', "line 5: expected a set in braces for RivalCalls"),
    ("CHECK_DEADLOCK FALSE", "CONSTANT Max = {1", "line 11: expected `,` or `}` in Max"),
    ("TasksEach = 1", "TasksEach = 24", "Submitters * TasksEach must be at most 23"),
    ("Core", "\0C\0o\0r\0e", "save it as UTF-8"),
]


def check(explorer: str, file: Path) -> Fields:
    def read(text: str) -> tuple[int, str]:
        file.write_bytes(text.encode())
        run = subprocess.run([explorer, "--read", file], text=True, capture_output=True)
        return run.returncode, run.stdout + run.stderr

    clean = read(CLEAN)
    said = json.loads(clean[1])
    meant = {"Max": "2", "OwnerCalls": '{"shutdown", "await"}', "RivalCalls": "{}"}
    if not meant.items() <= said["constants"].items() or said["checks"] != ["OneFate", "Drains"]:
        raise Failed(f"the clean file gives {said}")
    for old, new in LAYOUTS:
        if old not in CLEAN or read(CLEAN.replace(old, new)) != clean:
            raise Failed(f"{new!r} in place of {old!r} gives {read(CLEAN.replace(old, new))}")
    for old, new, cause in MISTAKES:
        status, message = read(CLEAN.replace(old, new, 1))
        if status != 2 or cause not in message:
            raise Failed(f"{new!r} in place of {old!r} gives {message!r}, not {cause!r}")
    return {"counts": {"layouts": len(LAYOUTS), "mistakes": len(MISTAKES)}}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_check("spec", "config_syntax", [], lambda: check(sys.argv[1], Path(scratch, "a.cfg")))
