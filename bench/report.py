# SPDX-License-Identifier: MIT
"""Turns the samples of one run into tables, a verdict for each goal, and a plot."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple


class Sample(NamedTuple):
    value: float
    cpu: float


Samples = dict[str, dict[str, list[Sample]]]  # by workload, then by pool

QUEUES = ["unbounded", "bounded"]
SHAPES = ["1x1", "1x2", "2x2", "4x4", "1x1_taken"]
PEERS = ["jdk", "moodycamel", "mutex", "tbb", "folly", "asio", "taskflow"]
POOLS = ["ctlpool", *PEERS, "ring"]
GROWTH = {  # what grows tenfold, and the factor on the cost that still counts as met
    "queued": ("1 to 10 million queued tasks", 1.5),
    "workers": ("100 to 1,000 workers", 1.5),
    "timers": ("100,000 to 1 million timers, set and cancelled", 1.5 * 6 / 5),
    "priority": ("100,000 to 1 million tasks with priorities", 1.5 * 6 / 5),
}


class Goal(NamedTuple):
    work: str
    measured: float
    unit: str
    limit: float
    is_floor: bool = False
    detail: str = ""

    def row(self) -> list[str]:
        is_met = self.measured >= self.limit if self.is_floor else self.measured <= self.limit
        goal = f"{'at least' if self.is_floor else 'at most'} {self.limit:g}{self.unit}"
        measured = f"{figure(self.measured)}{self.unit} {self.detail}".strip()
        return [self.work, goal, measured, "met" if is_met else "**missed**"]


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def value(samples: Samples, workload: str, pool: str, field: str = "value") -> float:
    return float(median(getattr(sample, field) for sample in samples[workload][pool]))


def lead(samples: Samples, work: str, ours: str, theirs: list[str], goal: float) -> Goal:
    best, name = min((value(samples, workload, peer), peer) for workload in theirs
                     for peer in PEERS if peer in samples.get(workload, {}))
    return Goal(work, best / value(samples, ours, "ctlpool"), "x", goal, True, f"({name})")


def speed_goals(samples: Samples) -> Iterator[Goal]:
    for shape in SHAPES:
        both = [f"{queue}_{shape}" for queue in QUEUES]
        for ours in (workload for workload in both if workload in samples):
            goal = {"1x2": 2, "1x1_taken": 1.15}.get(shape, 3)
            yield lead(samples, f"`{ours}`, against the best peer with any queue", ours, both, goal)
    for ours in (f"{queue}_1x1" for queue in QUEUES):
        if ours in samples and "bounded_1x1" in samples:
            cost = value(samples, ours, "ctlpool") / value(samples, "bounded_1x1", "ring")
            yield Goal(f"`{ours}`, cost against the bare ring", cost, "x", 2)
    for ours, goal in (("round_trip", 10), ("cached", 2)):
        if ours in samples:
            yield lead(samples, f"`{ours}`, against the best peer", ours, [ours], goal)
    if "trickle" in samples:
        for field, work in (("value", "Waking a parked worker"), ("cpu", "CPU at one task per ms")):
            cost = value(samples, "trickle", "ctlpool", field)
            cost /= value(samples, "trickle", "mutex", field)
            yield Goal(f"{work}, cost against the mutex pool", cost, "x", 1.25)


def waiting_goals(samples: Samples) -> Iterator[Goal]:
    for workload in (name for name in samples if name.startswith("busy_")):
        cost = value(samples, workload, "ctlpool") / value(samples, workload, "mutex")
        most = 1.15 if workload == "busy_full_p99_200us" else 1.5
        yield Goal(f"`{workload}`, cost against the mutex pool", cost, "x", most)
    if "trickle_30us" in samples:
        ours = value(samples, "trickle_30us", "ctlpool", "cpu")
        theirs = value(samples, "trickle_30us", "mutex", "cpu")
        yield Goal("`trickle_30us`, CPU against the mutex pool", ours / theirs, "x", 1.25)
    if "paced" in samples and "paced_idle_spin" in samples:
        cost = value(samples, "paced_idle_spin", "ctlpool") / value(samples, "paced", "tbb")
        yield Goal("`paced_idle_spin`, delay against oneTBB", cost, "x", 1)


def fork_join_goals(samples: Samples) -> Iterator[Goal]:
    for workload, least in (("fork_fib", 5), ("fork_flat", 2), ("fork_tree", 0.95),
                            ("fork_quicksort", 0.9), ("loop_uneven", 0.95), ("loop_short", 1),
                            ("loop_sums", 0.9), ("loop_saxpy", 0.9), ("loop_bytes", 0.9)):
        if workload in samples:
            yield lead(samples, f"`{workload}`, against oneTBB", workload, [workload], least)
    if "fork_fib_bytes" in samples:
        peak = value(samples, "fork_fib_bytes", "ctlpool") / 1e6
        yield Goal("`fork_fib`, peak memory of the process", peak, " MB", 16)


def compile_goals(samples: Samples) -> Iterator[Goal]:
    for level in ("O0", "O2"):
        for name, work, most in (("first", "the first program", 1.5),
                                 ("submit", "a file with one `submit`", 1.5),
                                 ("then", "one more `then`", 0.07)):
            if (workload := f"compile_{name}_{level}") in samples:
                yield Goal(f"Compiling {work} at -{level}, against a program on `std::async`",
                           value(samples, workload, "compiler"), "x", most)


def footprint_goals(samples: Samples) -> Iterator[Goal]:
    for workload, work, scale, unit, most in (
        ("idle_wake_ups", "Wake-ups of 8 idle workers in 0.5 s", 1, "", 0),
        ("allocations_execute", "Allocations per `execute`", 1, "", 0),
        ("allocations_submit", "Allocations per `submit`", 1, "", 1),
        ("bytes_per_task", "Memory per queued task", 1, " bytes", 72),
        ("bytes_kept", "Memory kept after a burst of 2 million", 2**20, " MiB", 2),
    ):
        if workload in samples:
            yield Goal(work, value(samples, workload, "footprint") / scale, unit, most)
    for name, (work, limit) in GROWTH.items():
        if f"{name}_small" in samples and f"{name}_large" in samples:
            small = value(samples, f"{name}_small", "footprint")
            large = value(samples, f"{name}_large", "footprint")
            yield Goal(f"Cost per operation, {work}", large / small, "x", round(limit, 1),
                       detail=f"({figure(small)} to {figure(large)} ns)")


def table(rows: list[list[str]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def cell(taken: list[Sample]) -> str:
    if not taken:
        return ""
    values = [sample.value for sample in taken]
    cpu = median(sample.cpu for sample in taken)
    spread = f"{figure(min(values))}–{figure(max(values))}"
    return f"**{figure(median(values))}** ({spread}) cpu {figure(cpu)}"


def markdown(samples: Samples) -> str:
    kinds = (speed_goals, waiting_goals, fork_join_goals, compile_goals, footprint_goals)
    goals = [goal.row() for kind in kinds for goal in kind(samples)]
    compared = {name: by_pool for name, by_pool in samples.items()
                if "ctlpool" in by_pool and name != "fork_fib_bytes"}
    pools = [pool for pool in POOLS if any(pool in by_pool for by_pool in compared.values())]
    rows = [[f"`{name}`", *(cell(by_pool.get(pool, [])) for pool in pools)]
            for name, by_pool in compared.items()]
    writes = [[f"`{name}`", figure(value(samples, name, "footprint"))]
              for name in samples if name.startswith("writes_")]
    tables = ([["Work", "Goal", "Measured", ""], *goals], [["Workload, ns", *pools], *rows],
              [["Workload", "Shared writes per task"], *writes])
    return "\n".join(table(lines) for lines in tables if len(lines) > 1)


def plot(samples: Samples) -> str:
    """A panel of bars for each shape of the tiny tasks: every pool with its faster queue."""
    parts, top = [], 10
    for shape in SHAPES:
        bars = []
        for pool in POOLS:
            times = [value(samples, f"{queue}_{shape}", pool) for queue in QUEUES
                     if pool in samples.get(f"{queue}_{shape}", {})]
            if times:
                bars.append((1000 / min(times), pool))
        if not bars:
            continue
        title = shape.replace("_taken", ", one core taken")
        parts.append(f'<text x="10" y="{top + 14}" font-weight="bold">{title}: '
                     "million tasks a second</text>")
        top += 22
        for rate, pool in sorted(bars, reverse=True):
            width = 440 * rate / max(bars)[0]
            colour = {"ctlpool": "#1565c0", "ring": "#ddd"}.get(pool, "#90a4ae")
            label = "bare ring" if pool == "ring" else pool
            parts.append(f'<text x="95" y="{top + 11}" text-anchor="end">{label}</text>'
                         f'<rect x="102" y="{top}" width="{width:.0f}" height="13" '
                         f'fill="{colour}"/>'
                         f'<text x="{108 + width:.0f}" y="{top + 11}">{rate:.1f}</text>')
            top += 16
        top += 8
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="600" height="{top}" '
            'font-family="sans-serif" font-size="12">\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n")
