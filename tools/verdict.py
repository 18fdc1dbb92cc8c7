# SPDX-License-Identifier: MIT
"""The evidence on one screen: each promise, each kind of check, what was skipped, the verdict."""

import re
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from reports.entries import PROMISES, Check, caught_a_bug, full_name
from reports.summaries import reason

WIDTH = 100
MOST_FAILURES = 3
MOST_LINES = 4  # of one failure
# Promises that something will happen. The proofs show only that nothing is left undone at rest.
AT_REST = ("NoStranding", "GrowsFirst", "Terminates", "FuturesResolve", "Watched", "TimersEnd",
           "FindsRoom", "SeesIdle", "ToldOnce", "WaitEnds")
LEGEND = "At rest: true whenever nothing more can happen. That rest is reached is not proved."


def of_kind(kind: str, checks: list[Check]) -> list[Check]:
    return [check for check in checks if check["kind"] == kind]


def passed(checks: list[Check]) -> list[Check]:
    return [check for check in checks if check["verdict"] == "pass"]


def total(count: str, checks: list[Check]) -> int:
    return sum(check["counts"].get(count, 0) for check in checks)


def within(models: list[Check]) -> str:
    bounds = sorted({check["bounds"].get("preemptions") for check in models} - {None})
    if not bounds:
        return "with no bound recorded"
    return f"within {bounds[0]}{f' to {bounds[-1]}' if bounds[1:] else ''} preemptions"


def explorations(checks: list[Check]) -> list[Check]:
    """One for each configuration of the spec. Its other checks go over the same states."""
    return [check for check in of_kind("spec", checks) if "transitions" in check["counts"]]


def promise_row(promise: str, checks: list[Check]) -> list[str]:
    """A proof says nothing of a patched copy, so the protocol and the headers are kept apart."""
    about = [check for check in checks if promise in check["promises"]]
    for check in checks:
        broken = check.get("counterexample", {}).get("promise")
        if check["verdict"] == "fail" and check["kind"] != "mutant" and broken == promise:
            return [promise, f"BROKEN in {full_name(check)}", ""]
    holding = [check for check in passed(about) if not caught_a_bug(check)]
    specs, models = explorations(holding), of_kind("model", holding)
    protocol, when = "-", " at rest" * (promise in AT_REST)
    if any("any" in check["bounds"].values() for check in of_kind("proof", holding)):
        protocol = f"proved{' for grants' if promise == 'WithinMax' else when}, with no bound"
    elif specs:
        protocol = f"checked{when} in {len(specs)} small cases"
    headers = "-"
    if models:
        headers = f"checked by {len(models)} models, {within(models)}"
    elif followed := of_kind("refinement", holding):
        headers = f"followed in {len(followed)} models, {within(followed)}"
    return [promise, protocol, headers]


def extent(kind: str, checks: list[Check]) -> str:
    """What the checks of one kind that passed have covered."""
    if kind == "model":
        return f"{total('executions', checks):,} executions {within(checks)}"
    if kind == "spec":
        explored = explorations(checks)
        return f"{total('states', explored):,} states" if explored else ""
    if kind == "refinement":
        followed = sum("seed" in check["bounds"] for check in checks)
        return f"the spec follows {followed} of the models step by step"
    if kind == "reach":
        counts = checks[0]["counts"]
        rest = "; {not_compiled} more are not compiled here" if "not_compiled" in counts else ""
        return ("of {lines:,} lines, models run {model:,}, properties {property:,}; "
                "{excused} are excused" + rest).format_map(counts)
    if kind == "check":
        return f"real programs {within(checks)}"
    return {"property": "real threads under AddressSanitizer and UBSan",
            "tsan": "real threads under ThreadSanitizer",
            "weak": "every execution of a few threads under RC11"}.get(kind, "")


def columns(rows: list[list[str]]) -> Iterator[str]:
    widths = [max((len(row[index]) for row in rows if any(row[index + 1:])), default=0)
              for index in range(len(rows[0]))]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def kind_rows(checks: list[Check]) -> Iterator[list[str]]:
    for kind, group in groupby(checks, key=lambda check: str(check["kind"])):
        members = list(group)
        good = passed(members)
        reused = sum(check.get("reused", False) for check in good)
        words = [extent(kind, good) if good else "", f"{reused} reused, unchanged" * bool(reused)]
        yield [kind, f"{len(good)} of {len(members)}", "; ".join(filter(None, words))]


def skipped_lines(checks: list[Check]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for check in checks:
        if check["verdict"] == "skipped":
            by_reason[reason(check)].append(check)
    for why, group in by_reason.items():
        kinds = dict.fromkeys(check["kind"] for check in group)
        which = (f"{len(group)} checks ({', '.join(kinds)})" if group[1:] else full_name(group[0]))
        yield textwrap.fill(f"SKIPPED {which}: {why}", WIDTH, subsequent_indent="  ")


def failure_lines(checks: list[Check], command: str) -> Iterator[str]:
    failed = [check for check in checks if check["verdict"] == "fail"]
    for check in failed[:MOST_FAILURES]:
        words = reason(check).splitlines()
        if not words:  # a test that writes no evidence
            words = [line for line in check.get("output", "").splitlines()
                     if re.search("error|Sanitizer|FAILED|Falsifiable", line)][:2]
        if len(words) > MOST_LINES:
            words[MOST_LINES - 2:-1] = [f"and {len(words) - MOST_LINES + 1} more lines"]
        yield "\n  ".join([f"FAILED {full_name(check)}", *words])
    if failed[MOST_FAILURES:]:
        yield f"FAILED {len(failed) - MOST_FAILURES} more, which the evidence names."
    if failed:
        yield f"To see all that one prints: {command} {shlex.quote(full_name(failed[0]))}"


def conclusion(checks: list[Check], is_whole: bool, other_tests_failed: bool) -> str:
    if other_tests_failed or any(check["verdict"] == "fail" for check in checks):
        return "Verdict: FAIL"
    if not passed(checks):
        return "Verdict: none, for no check ran"
    if not is_whole:
        return "Verdict: PARTIAL. What ran has passed, but that is not the whole of ./run verify."
    return "Verdict: PASS, within these bounds"


def screen(checks: list[Check], command: str) -> str:
    promises = [["Promise", "The protocol", "These headers"],
                *(promise_row(promise, checks) for promise in PROMISES)]
    kinds = [["Kind", "Passed", "Covered"], *kind_rows(checks)]
    return "\n".join([*columns(promises), LEGEND, "", *columns(kinds), "", *skipped_lines(checks),
                      *failure_lines(checks, command)])
