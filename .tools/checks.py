# SPDX-License-Identifier: MIT
"""Joins what each check wrote about itself with what CTest saw of it. The worse verdict wins."""

import hashlib
import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree

Check = dict[str, Any]

OWN_KERNEL = Path(__file__).resolve().parent.parent / "kernel"
KINDS = ("header", "spec", "proof", "model", "refinement", "weak", "check", "property", "tsan",
         "reach", "mutant")
# These must write evidence. For the others, CTest's word is enough.
SELF_REPORTING = ("spec", "proof", "model", "refinement", "weak", "reach", "mutant")
PROMISES = ("StateRises", "CountExact", "WithinMax", "OneFate", "NoStranding", "GrowsFirst",
            "InOrder", "Drains", "Terminates", "Joined", "FuturesResolve", "NoUserCodeUnderLock",
            "RunsOnce", "EndIsFinal", "NeverEarly", "Watched", "TimersEnd", "FindsRoom",
            "IdleIsTrue", "SeesIdle", "ToldOnce", "WaitEnds", "GroupWaits", "SeesFailure")
VERDICTS = ("pass", "fail", "skipped")


@dataclass(frozen=True)
class TestRun:
    name: str
    verdict: str
    seconds: float
    output: str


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


def hash_headers(kernel: Path) -> str:
    """Equals `find ctlpool -type f | LC_ALL=C sort | xargs sha256sum | sha256sum` in `kernel`."""
    files = (path for path in (kernel / "ctlpool").rglob("*") if path.is_file())
    listing = "".join(
        f"{hashlib.sha256((kernel / name).read_bytes()).hexdigest()}  {name}\n"
        for name in sorted((path.relative_to(kernel).as_posix() for path in files),
                           key=os.fsencode))
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


def read_ctest(junit: Path) -> list[TestRun]:
    runs = []
    for case in ElementTree.parse(junit).iter("testcase"):
        # CTest also files a missing program under "skipped"; only a test's own choice counts.
        skipped = case.find("skipped")
        if skipped is not None and skipped.get("message", "").startswith("SKIP_"):
            verdict = "skipped"
        else:
            verdict = "pass" if case.get("status") == "run" else "fail"
        runs.append(TestRun(case.attrib["name"], verdict, float(case.attrib["time"]),
                            case.findtext("system-out") or ""))
    return runs


def read_claims(file: Path) -> list[Check]:
    """Raises ValueError, with the reason, unless the file holds well-formed evidence."""
    if not file.exists():
        raise ValueError("it wrote no evidence")
    try:
        content = json.loads(file.read_text(encoding="utf-8", errors="surrogateescape"))
    except ValueError as error:
        raise ValueError(f"its evidence is not JSON ({error})") from error
    claims = content if isinstance(content, list) else [content]
    if not claims:
        raise ValueError("its evidence is an empty list")
    for claim in claims:
        if not (isinstance(claim, dict) and claim.get("kind") in KINDS
                and isinstance(claim.get("name"), str) and claim.get("verdict") in VERDICTS):
            raise ValueError("its evidence lacks a kind, a name or a verdict")
    return claims


def blank_entry(test: str, **fields: Any) -> Check:
    kind, _, name = test.partition(".")
    return {"kind": kind, "name": name, "verdict": "fail", "bounds": {}, "counts": {},
            "seconds": 0.0, "promises": []} | fields


def conclude(test: str, fields: Check) -> NoReturn:
    """Ends a check that is a script: on the terminal, as evidence, and in the exit code."""
    entry = blank_entry(test) | fields
    del entry["seconds"]  # CTest knows them
    print(printable(f"{entry['verdict']}: {entry.get('note', '')}"))
    if folder := os.environ.get("CTLPOOL_EVIDENCE_DIR"):
        Path(folder, f"{test}.json").write_text(json.dumps(entry) + "\n")
    sys.exit({"pass": 0, "fail": 1, "skipped": 77}[entry["verdict"]])


def checks_of(run: TestRun, evidence: Path) -> list[Check]:
    blank = blank_entry(run.name, seconds=run.seconds)
    kind, name = blank["kind"], blank["name"]
    ending = {"pass": "exited with success", "skipped": "skipped itself",
              "fail": "failed, crashed, timed out or was not built"}[run.verdict]
    files = [evidence / f"{run.name}.json"]
    if kind == "model":  # The same executions may have been checked against the spec.
        files += filter(Path.exists, [evidence / f"refinement.{name}.json"])
    try:
        if kind in SELF_REPORTING or files[0].exists():
            checks = [blank | claim for file in files for claim in read_claims(file)]
        else:
            checks = [blank | {"verdict": run.verdict}]
    except ValueError as problem:
        verdict = "skipped" if run.verdict == "skipped" else "fail"
        checks = [blank | {"verdict": verdict, "note": f"The check {ending}, and {problem}."}]
    verdicts = {check["verdict"] for check in checks}
    if run.verdict != "pass" and run.verdict not in verdicts and "fail" not in verdicts:
        for check in checks:
            check.update(verdict="fail", note=f"The check {ending}, but its evidence disagrees.")
    for check in checks:
        if check["verdict"] == "fail":
            check["output"] = run.output[-4000:]
    return checks


def gather(runs: list[TestRun], chosen: list[str], left_out: list[str], evidence: Path,
           kernel_hash: str) -> list[Check]:
    """One entry or more for each check that was chosen or left out, and for no other."""
    checks = [check for run in runs if run.name in chosen for check in checks_of(run, evidence)]
    if any(run.verdict == "fail" for run in runs) or any(c["verdict"] == "fail" for c in checks):
        unrun = {"verdict": "skipped", "note": "Not run, since another check had failed."}
    else:
        unrun = {"verdict": "fail", "note": "It was chosen, and did not run."}
    checks += [blank_entry(name, **unrun) for name in set(chosen) - {run.name for run in runs}]
    checks += [blank_entry(name, verdict="skipped", note="Left out by --quick.")
               for name in left_out]
    order = {kind: place for place, kind in enumerate(KINDS)}
    checks.sort(key=lambda check: (order.get(check["kind"], len(order)), full_name(check)))
    return [all_printable(check) | {"kernel_sha256": kernel_hash} for check in checks]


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
