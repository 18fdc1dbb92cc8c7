# SPDX-License-Identifier: MIT
"""The evidence as one HTML page that loads nothing and runs no script."""

from collections import defaultdict
from html import escape
from pathlib import Path
from typing import Any

from .entries import PROMISES, Check, caught_a_bug, full_name
from .summaries import HEADINGS, headline, reason, row

MARKS = {"pass": "✓", "fail": "✗", "skipped": "–"}
STEPS_SHOWN = 40  # Of a longer counterexample, the earlier steps are folded away.


class Markup(str):
    """Text that is HTML already. tag() escapes every other string."""


def tag(name: str, *children: object, **attributes: object) -> Markup:
    pairs = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
                    for key, value in attributes.items())
    body = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    return Markup(f"<{name}{pairs}>{body}</{name}>")


def table(headings: list[Any], rows: list[Markup], style: str) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    return tag("table", head, tag("tbody", *rows), class_=style)


def state_diagram(checks: list[Check]) -> Markup:
    actions: dict[tuple[str, str], set[str]] = defaultdict(set)
    for check in checks:
        for edge in check.get("edges", []):
            actions[edge["from"], edge["to"]].add(edge["action"])
    if not actions:
        return tag("p", "No check in this run explored the spec's run states.")

    def ancestors(state: str) -> int:
        found = {state}
        for _ in actions:
            found |= {source for source, target in actions if target in found}
        return len(found)

    states = sorted({state for edge in actions for state in edge}, key=lambda s: (ancestors(s), s))
    pitch, half_width, middle = 220, 58, 100
    centre = {state: 70 + pitch * index for index, state in enumerate(states)}
    shapes = [tag("marker", tag("path", d="M0 0L8 4L0 8z"), id="tip", refX=8, refY=4,
                  markerWidth=8, markerHeight=8, orient="auto")]
    for (source, target), names in sorted(actions.items()):
        start, end = centre[source], centre[target]
        if end - start == pitch:
            path, label_height = f"M{start + half_width} {middle}H{end - half_width}", middle - 8
        else:  # Arcs take turns above and below, so that neighbours do not cross.
            side = 1 if states.index(source) % 2 else -1
            rim = middle + 20 * side
            path = f"M{start} {rim}Q{(start + end) // 2} {rim + 100 * side} {end} {rim}"
            label_height = rim + 62 * side + 4
        shapes.append(tag("path", d=path, class_="edge", marker_end="url(#tip)"))
        shapes.append(tag("text", ", ".join(sorted(names)), x=(start + end) // 2, y=label_height))
    for state, x in centre.items():
        shapes.append(tag("rect", x=x - half_width, y=middle - 20, width=2 * half_width, height=40,
                          rx=8))
        shapes.append(tag("text", state, x=x, y=middle + 5, class_="state"))
    return tag("svg", *shapes, viewBox=f"0 0 {140 + pitch * (len(states) - 1)} 200", role="img",
               aria_label="The run states and the actions between them")


def promise_matrix(checks: list[Check]) -> Markup:
    named = {promise for check in checks for promise in check["promises"]}
    promises = [*PROMISES, *sorted(named - set(PROMISES))]

    def mark(check: Check, promise: str) -> Markup:
        if promise not in check["promises"]:
            return tag("td")
        return tag("td", MARKS[check["verdict"]], class_=check["verdict"], title=promise)

    def totals(title: str, counted: list[Check]) -> Markup:
        return tag("tr", tag("th", title), *(
            tag("th", sum(name in check["promises"] for check in counted)) for name in promises))

    passed = [check for check in checks if check["verdict"] == "pass"]
    rows = [totals("Checks passed", [check for check in passed if not caught_a_bug(check)]),
            totals("Planted bugs caught", list(filter(caught_a_bug, passed)))]
    rows += [tag("tr", tag("td", full_name(check)), *(mark(check, name) for name in promises))
             for check in checks if check["promises"]]
    return table(["Check", *(tag("span", name) for name in promises)], rows, "matrix")


def swim_lanes(example: dict[str, Any]) -> Markup:
    steps = example.get("steps", [])
    threads = list(example.get("threads", []))
    lanes = max((step["thread"] + 1 for step in steps), default=0)
    threads += [f"thread {index}" for index in range(len(threads), lanes)]
    rows, word = [], ""
    for number, step in enumerate(steps, start=1):
        place = f"{step['file']}:{step.get('line', '')}" if step.get("file") else ""
        cells = [tag("td")] * len(threads)
        cells[step["thread"]] = tag("td", step["action"], " ", tag("small", place), class_="step")
        previous, word = word, step.get("word", "")
        rows.append(tag("tr", tag("td", number), *cells,
                        tag("td", word, class_="same" if word == previous else "changed")))
    headings = ["Step", *threads, "ctl word"]
    earlier, last = rows[:-STEPS_SHOWN], rows[-STEPS_SHOWN:]
    folded = [tag("details", tag("summary", f"{len(earlier)} earlier steps"),
                  table(headings, earlier, "lanes"))] if earlier else []
    return tag("div", *folded, table(headings, last, "lanes"))


def finding(check: Check) -> Markup:
    """A counterexample, or what else is known about a check that did not pass."""
    example = check.get("counterexample")
    verdict = check["verdict"]
    label = "caught" if caught_a_bug(check) else verdict
    title = [tag("b", label, class_=verdict), " ", full_name(check)]
    if example:
        title += [" breaks ", tag("b", example.get("promise", ""))]
        body = [tag("p", check.get("note", "")), tag("p", example.get("message", "")),
                tag("p", "Replay: ", tag("code", example.get("replay", ""))), swim_lanes(example)]
    else:
        body = [tag("p", reason(check)), tag("pre", check.get("output", ""))]
    opened = {"open": ""} if verdict == "fail" else {}
    return tag("details", tag("summary", *title), *body, id=full_name(check), **opened)


def results(checks: list[Check]) -> Markup:
    rows = [tag("tr", *(tag("td", cell) for cell in row(check)[:-1]),
                tag("td", check["verdict"], class_=check["verdict"]), title=check.get("note", ""))
            for check in checks]
    return table(HEADINGS, rows, "results")


def page(checks: list[Check], kernel_hash: str) -> str:
    def section(title: str, about: str, *content: Markup) -> Markup:
        return tag("section", tag("h2", title), tag("p", about), *content)

    unpassed = [check for check in checks if check["verdict"] != "pass"]
    planted = [check for check in checks
               if caught_a_bug(check) or (check["kind"], check["verdict"]) == ("mutant", "pass")]
    failed = any(check["verdict"] == "fail" for check in checks)
    body = [
        tag("h1", "ctlpool evidence"),
        tag("p", tag("b", headline(checks), class_="fail" if failed else "pass"),
            ". Each pass holds within the bounds listed under Results."),
        tag("p", "SHA-256 of the headers checked: ", tag("code", kernel_hash))]
    if unpassed:
        body.append(section("Failed or skipped", "These checks give no assurance.",
                            *map(finding, unpassed)))
    body += [
        section("Run states", "Every change of state that the spec's explorer saw.",
                state_diagram(checks)),
        section("Promises and checks", "A mutant is marked under the promise that it breaks.",
                promise_matrix(checks)),
        section("Planted bugs",
                "Each was caught by the interleaving inside. Time runs downwards." if planted else
                "None in this run: ./run verify --mutants adds them.", *map(finding, planted)),
        section("Results", "What each check covered.", results(checks))]
    style = Markup(Path(__file__).with_name("report.css").read_text(encoding="utf-8"))
    head = tag("head", Markup('<meta charset="utf-8">'),
               Markup('<meta name="viewport" content="width=device-width">'),
               tag("title", "ctlpool evidence"), tag("style", style))
    return "<!doctype html>\n" + tag("html", head, tag("body", *body), lang="en") + "\n"
