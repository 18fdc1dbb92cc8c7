# SPDX-License-Identifier: MIT
"""The evidence as a terminal table, as Markdown and as JUnit XML."""

import re
import textwrap
from itertools import zip_longest
from xml.etree import ElementTree

from .entries import Check, describe, full_name, printable, tally

HEADINGS = ["Check", "Bounds", "States or executions", "Time", "Verdict"]
WRAP_AT = 40


def row(check: Check) -> list[str]:
    return [full_name(check), describe(check["bounds"]), describe(check["counts"]),
            f"{check['seconds']:.1f} s", check["verdict"]]


def reason(check: Check) -> str:
    """Why a check failed or was skipped."""
    example = check.get("counterexample")
    if example and check["kind"] != "mutant":
        return (f"{example.get('promise', '')}: {example.get('message', '')}\n"
                f"Replay: {example.get('replay', '')}")
    return str(check.get("note", ""))


def story(check: Check) -> str:
    """The reason, and the steps that led to it."""
    example = check.get("counterexample", {})
    rows = [f"{example['threads'][step['thread']]}: {step['action']}"
            + (f" ({step['file']}:{step['line']})" if step["line"] else "")
            for step in example.get("steps", [])]
    return "\n".join([reason(check), "", *rows]).rstrip()


def headline(checks: list[Check]) -> str:
    return tally([check["verdict"] for check in checks])


def terminal_table(checks: list[Check]) -> str:
    lines: list[tuple[str, ...]] = []
    for cells in [HEADINGS, *map(row, checks)]:
        wrapped = (textwrap.wrap(cell, WRAP_AT, break_long_words=False, break_on_hyphens=False)
                   for cell in cells)
        lines += zip_longest(*wrapped, fillvalue="")
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, tuple("-" * width for width in widths))
    table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    reasons = [f"{check['verdict'].upper()} {full_name(check)}: {reason(check)}"
               for check in checks if check["verdict"] != "pass"]
    return "\n".join([*table, "", *reasons])


def markdown(checks: list[Check], kernel_hash: str) -> str:
    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$@#])", r"\\\1", " ".join(words.split()))

    lines = ["# ctlpool evidence", "",
             f"**{headline(checks)}.** Each pass holds within its bounds.", "",
             f"SHA-256 of the headers checked: `{kernel_hash}`", ""]
    lines += [f"- **{check['verdict']}** {text(full_name(check))}: {text(reason(check))}"
              for check in checks if check["verdict"] != "pass"]
    lines += ["", *(f"| {' | '.join(map(text, cells))} |"
                    for cells in [HEADINGS, ["---"] * len(HEADINGS), *map(row, checks)])]
    return "\n".join(lines) + "\n"


def junit(checks: list[Check], kernel_hash: str) -> str:
    verdicts = [check["verdict"] for check in checks]
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", name="ctlpool", tests=str(len(checks)), errors="0",
        failures=str(verdicts.count("fail")), skipped=str(verdicts.count("skipped")),
        time=f"{sum(check['seconds'] for check in checks):.3f}")
    properties = ElementTree.SubElement(suite, "properties")
    ElementTree.SubElement(properties, "property", name="kernel_sha256", value=kernel_hash)
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=check["kind"],
                                      name=check["name"], time=f"{check['seconds']:.3f}")
        if check["verdict"] != "pass":
            tag = "failure" if check["verdict"] == "fail" else "skipped"
            body = check.get("output") or story(check)
            ElementTree.SubElement(case, tag, message=reason(check)).text = body
        ElementTree.SubElement(case, "system-out").text = (
            f"bounds: {describe(check['bounds'])}\ncounts: {describe(check['counts'])}")
    ElementTree.indent(suites)
    return printable(ElementTree.tostring(suites, encoding="unicode", xml_declaration=False)) + "\n"
