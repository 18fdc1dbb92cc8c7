# SPDX-License-Identifier: MIT
"""Wrong actions, to show that each clause of each promise can fail.

Each is an edit of a TLA+ module. explorer/faults.cpp makes the same one in the twin, by name.
"""

from typing import NamedTuple


class Fault(NamedTuple):
    config: str
    promise: str  # that the twin must report
    formulas: list[str]  # that TLC must find violated, the first in as many steps as the twin
    module: str
    right: str
    wrong: str


FAULTS = {
    "advance_overwrites": Fault(
        "both_shutdowns", "StateRises", ["StateRises"], "Control",
        "ctl' = IF ctl = e.seen THEN", "ctl' = IF TRUE THEN"),
    "permit_after_stop": Fault(
        "both_shutdowns", "StateRises", ["RefinesLifecycle"], "Permits",
        "When(ctl.state = RUNNING,", "When(ctl.state \\in {RUNNING, STOP},"),
    "count_not_lowered": Fault(
        "start_failure", "CountExact", ["CountExact"], "Permits",
        "ctl' = after", "ctl' = ctl"),
    "count_not_raised": Fault(
        "start_failure", "CountExact", ["CountExact"], "Permits",
        "ctl' = [ctl EXCEPT !.count = @ + 1]", "ctl' = ctl"),
    "permit_at_bound": Fault(
        "start_failure", "WithinMax", ["WithinMax"], "Permits",
        "ctl.count >= e.bound", "ctl.count > e.bound"),
    "core_expires": Fault(
        "threads_first", "WithinMax", ["WithinMax"], "Worker",
        "threads[t].timedOut /\\ MayTimeOut(ctl)", "threads[t].timedOut"),
    "task_stays_queued": Fault(
        "core_zero", "OneFate", ["OneFate"], "Worker",
        "!.queue = Tail(@)", "!.queue = @"),
    "task_vanishes": Fault(
        "evict", "OneFate", ["OneFate"], "Control",
        ", !.fate[Head(pool.queue)] = fate", ""),
    "stop_keeps_queue": Fault(
        "both_shutdowns", "Drains", ["Drains"], "Control",
        'When(why = "stop",', "When(FALSE,"),
    "runs_after_the_end": Fault(
        "core_zero", "Drains", ["Drains"], "Admission",
        'WithTask("Refuse",', 'WithTask(IF ctl.state = TERMINATED THEN "TaskDone" ELSE "Refuse",'),
    "first_task_overtakes": Fault(
        "in_order", "InOrder", ["InOrder"], "Admission",
        "When(~HasWork, Grow(e.bound))", "Grow(e.bound)"),
    "await_does_not_join": Fault(
        "both_shutdowns", "Joined", ["Joined"], "Control",
        "TERMINATED /\\ WorkersEnded", "TERMINATED"),
    "retires_without_looking": Fault(
        "core_zero", "NoStranding", ["NoStranding", "NoStrandingEver"], "Worker",
        '<<[Do("ShortReadLimits") EXCEPT !.why = "stay", !.locked = TRUE, !.seen = after]>>',
        "<<>>"),
    "no_relay": Fault(
        "large/relay", "NoStranding", ["NoStranding"], "Worker",
        'When(NeedsWakeWithout(t), Step("RelayCheckQueue"))', "<<>>"),
    "grows_only_to_core": Fault(
        "threads_first", "GrowsFirst", ["GrowsFirst"], "Permits",
        "IF ThreadsFirst THEN pool.max ELSE CoreOrOne", "CoreOrOne"),
    "hook_runs_again": Fault(
        "both_shutdowns", "Terminates", ["HookOnce"], "Permits",
        "Then(t, <<>>)) /\\ UNCHANGED pool",
        "Then(t, <<>>)) /\\ pool' = [pool EXCEPT !.hooks = @ + 1]"),
    "last_worker_just_leaves": Fault(
        "both_shutdowns", "Terminates", ["TerminatesAtRest", "Terminates"], "Worker",
        '\\o Step("TerminateRead") ', ""),
}

FORMULAS = {formula for fault in FAULTS.values() for formula in fault.formulas}
LIVENESS = {"NoStrandingEver", "Terminates"}
TEMPORAL = LIVENESS | {"StateRises", "RefinesLifecycle", "WithinMax"}
