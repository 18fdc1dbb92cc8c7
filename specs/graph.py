# SPDX-License-Identifier: MIT
"""A labelled state graph, from TLC or from the twin, in a form in which the two can be compared."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidence import Failed, Fields, output_of

DOT_STATE = re.compile(r'(-?\d+) \[label="(.*?)",(?:tooltip|style)')
DOT_STEP = re.compile(r'(-?\d+) -> (-?\d+) \[label="Does\((\d+),\\"(\w+)\\"\)"')
TLA_TO_JSON = (("\\n", " "), ('\\"', '"'), ("[", "{"), ("]", "}"), ("<<", "["), (">>", "]"),
               ("TRUE", "1"), ("FALSE", "0"))


@dataclass
class Graph:
    states: dict[str, str]  # each state's text by its number, the initial one first
    steps: list[tuple[str, ...]]  # from, to, thread, action

    def summary(self) -> Fields:
        """The digest covers every variable of every state, and does not depend on the numbering."""
        name = {number: sha256(text)[:32] for number, text in self.states.items()}
        edges = sorted({f"{name[start]} {name[end]} {thread} {action}"
                        for start, end, thread, action in self.steps})
        return {"states": len(set(name.values())), "transitions": len(edges),
                "digest": sha256("\n".join([next(iter(name.values())), *edges]))}

    def edges(self) -> dict[str, None]:
        """In the order of the search, so that the nearest difference comes first."""
        return dict.fromkeys(
            f"{action} by thread {thread}\n from {self.states[start]}\n to   {self.states[end]}"
            for start, end, thread, action in self.steps)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def flatten(value: Any) -> str:
    """A record is its values in the order of their names, and a sequence its items."""
    if isinstance(value, dict):
        value = [value[name] for name in sorted(value)]
    return " ".join(["[", *map(flatten, value), "]"]) if isinstance(value, list) else str(value)


def state_text(label: str) -> str:
    for tla, plain in TLA_TO_JSON:
        label = label.replace(tla, plain)
    label = re.sub(r"(\w+) \|->", r'"\1":', re.sub(r"/\\\\ (\w+) =", r', "\1":', label))
    return flatten(json.loads("{" + label[1:] + "}"))[2:-2]


def from_tlc(dump: Path) -> Graph:
    """Reads what `-dump dot,actionlabels` wrote."""
    graph = Graph({}, [])
    with dump.open() as lines:
        for line in lines:
            if step := DOT_STEP.match(line):
                graph.steps.append(step.groups())
            elif state := DOT_STATE.match(line):
                graph.states[state[1]] = state_text(state[2])
            elif re.match(r"-?\d", line):
                raise Failed(f"TLC's dump has neither a state nor a step of Does in {line[:200]}")
    return graph


def from_twin(explorer: list[str], config: Path) -> Graph:
    graph = Graph({}, [])
    for line in output_of(*explorer, "--graph", config).splitlines():
        kind, _, text = line.partition(" ")
        if kind == "state":
            graph.states[str(len(graph.states))] = text
        else:
            graph.steps.append(tuple(text.split()))
    return graph


def first_difference(tlc: Graph, twin: Graph) -> str:
    ours, theirs = twin.edges(), tlc.edges()
    return "\n".join(
        f"only {who} has {next((edge for edge in edges if edge not in others), 'nothing')}"
        for who, edges, others in (("TLC", theirs, ours), ("the twin", ours, theirs)))


def constants_of(explorer: list[str], config: Path) -> dict[str, str]:
    constants: dict[str, str] = json.loads(output_of(*explorer, "--read", config))["constants"]
    return constants
