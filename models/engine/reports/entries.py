# SPDX-License-Identifier: MIT
"""One check's entry in the evidence."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

Check = dict[str, Any]

PROMISES = ("StateRises", "CountExact", "WithinMax", "OneFate", "NoStranding", "GrowsFirst",
            "InOrder", "Drains", "Terminates", "Joined", "FuturesResolve", "NoUserCodeUnderLock",
            "RunsOnce", "EndIsFinal", "NeverEarly", "Watched", "TimersEnd", "FindsRoom",
            "IdleIsTrue", "SeesIdle", "ToldOnce", "WaitEnds", "GroupWaits", "SeesFailure",
            "HasCause")
VERDICTS = ("pass", "fail", "skipped")


def printable(text: str) -> str:
    """Spells out what XML forbids, what a terminal would obey, and bytes that are not UTF-8."""
    def spell(found: re.Match[str]) -> str:
        code = ord(found[0])
        is_byte = code < 0x80 or 0xDC80 <= code <= 0xDCFF  # as "surrogateescape" keeps one
        return f"\\x{code & 0xFF:02x}" if is_byte else f"\\u{code:04x}"

    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", spell, text)


def all_printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {printable(key): all_printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(all_printable, value))
    return printable(value) if isinstance(value, str) else value


def blank_entry(test: str, **fields: Any) -> Check:
    kind, _, name = test.partition(".")
    return {"kind": kind, "name": name, "verdict": "fail", "bounds": {}, "counts": {},
            "seconds": 0.0, "promises": []} | fields


def write_entry(entry: Check) -> None:
    if folder := os.environ.get("CTLPOOL_EVIDENCE_DIR"):
        Path(folder, f"{full_name(entry)}.json").write_text(json.dumps(entry) + "\n")


def conclude(test: str, fields: Check) -> NoReturn:
    """Ends a check that is a script: on the terminal, as evidence, and in the exit code."""
    entry = blank_entry(test) | fields
    del entry["seconds"]  # CTest knows them
    print(printable(f"{entry['verdict']}: {entry.get('note') or describe(entry['counts'])}"))
    write_entry(entry)
    sys.exit({"pass": 0, "fail": 1, "skipped": 77}[entry["verdict"]])


def caught_a_bug(check: Check) -> bool:
    """Whether it passed by finding the counterexample that it was meant to find."""
    return check["verdict"] == "pass" and bool(check.get("counterexample"))


def full_name(check: Check) -> str:
    return f"{check['kind']}.{check['name']}"


def describe(fields: dict[str, Any]) -> str:
    """Bounds or counts in a line. What is nested deeper stays in the JSON."""
    def show(value: Any) -> str:
        if isinstance(value, list):
            return "/".join(map(show, value))
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:,}" if isinstance(value, int) else str(value)

    return " ".join(f"{key}={show(value)}" for key, value in fields.items()
                    if not isinstance(value, dict))


def tally(verdicts: list[str]) -> str:
    passed, failed, skipped = (verdicts.count(verdict) for verdict in VERDICTS)
    return f"{passed} passed, {failed} failed, {skipped} skipped"
