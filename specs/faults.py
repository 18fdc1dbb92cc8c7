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
        "threads_first", "WithinMax", ["KeepsAlive", "WithinMax"], "Worker",
        "threads[t].timedOut /\\ MayTimeOut(ctl)", "threads[t].timedOut"),
    "queue_has_no_bound": Fault(
        "full_queue", "WithinMax", ["WithinCapacity"], "Admission",
        "Len(pool.queue) < Capacity /\\ ", ""),
    "sleepers_miss_a_shrink": Fault(
        "shrink", "WithinMax", ["Shrinks"], "Control",
        '<<[Do("WakeAll") EXCEPT !.locked = TRUE]>> \\o ', ""),
    "time_out_is_forgotten": Fault(
        "core_zero", "WithinMax", ["KeepsAlive"], "Worker",
        "GetsUp(t, TRUE)", "GetsUp(t, FALSE)"),
    "task_stays_queued": Fault(
        "core_zero", "OneFate", ["OneFate"], "Worker",
        "!.queue = Tail(@)", "!.queue = @"),
    "task_vanishes": Fault(
        "evict", "OneFate", ["OneFate"], "Control",
        ", !.fate[Head(pool.queue)] = fate", ""),
    "shutdown_drops_queue": Fault(
        "core_zero", "HasCause", ["HasCause"], "Control",
        "!.closed = TRUE]",
        "!.closed = TRUE, !.queue = <<>>, "
        '!.fate = [k \\in Tasks |-> IF k \\in Range(pool.queue) THEN "cancelled" ELSE @[k]]]'),
    "worker_drops_task": Fault(
        "core_zero", "HasCause", ["HasCause"], "Worker",
        '= "ran"', '= "cancelled"'),
    "cancels_and_starts_no_thread": Fault(
        "core_zero", "HasCause", ["HasCause"], "Permits",
        'When(HasWork, MovedTo("ReserveRead", e, Unseen))',
        'When(HasWork, IF e.why = "queue" THEN Step("AbandonReadWord") '
        'ELSE MovedTo("ReserveRead", e, Unseen))'),
    "refuses_without_an_offer": Fault(
        "core_zero", "HasCause", ["HasCause"], "Admission",
        '<<[Do("Offer") EXCEPT !.bound = pool.max]>>', "<<>>"),
    "shutdown_hands_back": Fault(
        "core_zero", "HasCause", ["HasCause"], "Control",
        'When(why = "stop", <<[Do("Evict") EXCEPT !.why = why]>>)',
        '<<[Do("Evict") EXCEPT !.why = "stop"]>>'),
    "shutdown_discards": Fault(
        "core_zero", "HasCause", ["HasCause"], "Control",
        'When(why = "stop", <<[Do("Evict") EXCEPT !.why = why]>>)',
        '<<[Do("Evict") EXCEPT !.why = why]>>'),
    "evicted_counts_as_run": Fault(
        "evict", "HasCause", ["HasCause"], "Control",
        'Ends("discarded"', 'Ends("ran"'),
    "claims_to_be_full": Fault(
        "core_zero", "HasCause", ["CausesAreReal"], "Admission",
        "Len(pool.queue) >= Capacity", "TRUE"),
    "claims_a_failure": Fault(
        "start_failure", "HasCause", ["CausesAreReal"], "Permits",
        "!.failures = @ + 1", "!.failures = @"),
    "cancels_beside_a_worker": Fault(
        "start_failure", "HasCause", ["CausesAreReal"], "Permits",
        "ctl.count = 0 /\\ ctl.state < STOP", "ctl.state < STOP"),
    "never_polls": Fault(
        "core_zero", "NoStranding", ["NoStrandingEver"], "Worker",
        "e.seen.state < STOP /\\ e.seen.count <= pool.max", "FALSE"),
    "never_retires": Fault(
        "both_shutdowns", "Terminates", ["Terminates"], "Worker",
        'IF HasWork THEN "Park" ELSE "RetireCas"', '"Park"'),
    "stop_keeps_queue": Fault(
        "both_shutdowns", "Drains", ["Drains"], "Control",
        'When(why = "stop",', "When(FALSE,"),
    "runs_after_the_end": Fault(
        "core_zero", "Drains", ["Drains"], "Admission",
        'Do("Refuse")', 'Do(IF ctl.state = TERMINATED THEN "TaskDone" ELSE "Refuse")'),
    "first_task_overtakes": Fault(
        "in_order", "InOrder", ["InOrder"], "Admission",
        "When(~HasWork, Grow(e.bound))", "Grow(e.bound)"),
    "await_does_not_join": Fault(
        "both_shutdowns", "Joined", ["Joined"], "Control",
        "TERMINATED /\\ WorkersEnded", "TERMINATED"),
    "retires_without_looking": Fault(
        "core_zero", "NoStranding", ["NoStranding", "NoStrandingEver", "AllAreSettled"], "Worker",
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
    "slot_not_offered": Fault(
        "room_queue", "FindsRoom", ["FindsRoom"], "Worker",
        "LET steps == OfferOne \\o", "LET steps =="),
    "sleeper_not_offered": Fault(
        "room_pair", "FindsRoom", ["FindsRoom"], "Worker",
        "When(HandsOff, OfferOne)", "<<>>"),
    "permit_not_offered": Fault(
        "room_failure", "FindsRoom", ["FindsRoom"], "Permits",
        "When(after.count = 0, OfferAll)", "<<>>"),
    "shutdown_wakes_no_waiter": Fault(
        "room_shutdown", "FindsRoom", ["FindsRoom"], "Control",
        'Step("WakeAll") \\o OfferAll', 'Step("WakeAll")'),
    "change_wakes_no_waiter": Fault(
        "room_resize", "FindsRoom", ["FindsRoom"], "Room",
        'When(Waiting(pool.room.waiters) > 0, Step("RoomWakeAll"))', "<<>>"),
    "turn_not_passed_on": Fault(
        "large/room_passed_on", "FindsRoom", ["FindsRoom"], "Room",
        'When(RoomWanted, Step("RoomTicket"))',
        'When(RoomWanted /\\ e.task = 0, Step("RoomTicket"))'),
    "accepted_stays_listed": Fault(
        "room_queue", "FindsRoom", ["NoGhostWaits"], "Admission",
        'Step("SubmitReadWord") \\o Accepted(t)', 'Step("SubmitReadWord")'),
    "idle_despite_queue": Fault(
        "idle_park", "IdleIsTrue", ["IdleIsTrue"], "Idle",
        "IF HasWork THEN", "IF FALSE THEN"),
    "idle_despite_worker": Fault(
        "idle_park", "IdleIsTrue", ["IdleIsTrue"], "Idle",
        "ctl.count = Len(pool.sleepers)", "TRUE"),
    "parks_unannounced": Fault(
        "idle_park", "SeesIdle", ["SeesIdle"], "Worker",
        "NotifyIdle \\o ", ""),
    "leaves_unannounced": Fault(
        "idle_shutdown", "SeesIdle", ["SeesIdle"], "Permits",
        "Tidying \\o NotifyIdle", "Tidying"),
}

FORMULAS = {formula for fault in FAULTS.values() for formula in fault.formulas}
LIVENESS = {"NoStrandingEver", "Terminates"}
TEMPORAL = LIVENESS | {"StateRises", "RefinesLifecycle", "WithinMax", "KeepsAlive", "HasCause",
                       "CausesAreReal"}
