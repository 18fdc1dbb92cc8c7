# SPDX-License-Identifier: MIT
"""Joins what each check wrote about itself with what CTest saw of it. The worse verdict wins."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Check = dict[str, Any]

KINDS = ("spec", "proof", "model", "refinement", "check", "mutant")
VERDICTS = ("pass", "fail", "skipped")


@dataclass(frozen=True)
class TestRun:
    name: str
    verdict: str
    seconds: float
    output: str


def hash_headers(kernel: Path) -> str:
    """Equals `find ctlpool -type f | LC_ALL=C sort | xargs sha256sum | sha256sum` in `kernel`."""
    files = (path for path in (kernel / "ctlpool").rglob("*") if path.is_file())
    listing = "".join(
        f"{hashlib.sha256((kernel / name).read_bytes()).hexdigest()}  {name}\n"
        for name in sorted(path.relative_to(kernel).as_posix() for path in files))
    return hashlib.sha256(listing.encode()).hexdigest()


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
        content = json.loads(file.read_text(encoding="utf-8"))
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


def checks_of(run: TestRun, evidence: Path) -> list[Check]:
    kind, _, name = run.name.partition(".")
    blank: Check = {"kind": kind, "name": name, "verdict": "fail", "bounds": {}, "counts": {},
                    "seconds": run.seconds, "promises": []}
    ending = {"pass": "exited with success", "skipped": "skipped itself",
              "fail": "failed, crashed, timed out or was not built"}[run.verdict]
    files = [evidence / f"{run.name}.json"]
    if kind == "model":  # The same executions may have been checked against the spec.
        files += filter(Path.exists, [evidence / f"refinement.{name}.json"])
    try:
        checks = [blank | claim for file in files for claim in read_claims(file)]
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


def gather(junit: Path, evidence: Path, kernel_hash: str) -> list[Check]:
    """One entry or more for each check that CTest was asked to run, and for no other."""
    checks = [check | {"kernel_sha256": kernel_hash}
              for run in read_ctest(junit) if run.name.partition(".")[0] in KINDS
              for check in checks_of(run, evidence)]
    return sorted(checks, key=lambda check: (KINDS.index(check["kind"]), check["name"]))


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
