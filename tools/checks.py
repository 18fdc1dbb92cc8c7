# SPDX-License-Identifier: MIT
"""Joins what each check wrote about itself with what CTest saw of it. The worse verdict wins."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from reports.entries import VERDICTS, Check, all_printable, blank_entry, full_name

OWN_KERNEL = Path(__file__).resolve().parent.parent / "kernel"
KINDS = ("header", "spec", "proof", "model", "refinement", "weak", "check", "property", "tsan",
         "reach", "mutant")
# These must write evidence. For the others, CTest's word is enough.
SELF_REPORTING = ("spec", "proof", "model", "refinement", "weak", "reach", "mutant")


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
