# SPDX-License-Identifier: MIT
"""Wrong actions, to show that each clause of each promise can fail. faults.hpp has the twin's."""

from faults import Fault

FAULTS = {
    "drop_spares_disowned": Fault(
        "future_once", "FuturesResolve", ["GoneIsSettled"], "Futures",
        "Go(t, DropNext)", 'Go(t, IF future.phase = "disowned" THEN Idle ELSE DropNext)'),
    "body_runs_again": Fault(
        "future_runners", "RunsOnce", ["OneRun"], "Futures",
        'ELSE With("WriteEnding", "done")', "ELSE me"),
    "cancel_always_says_true": Fault(
        "future_once", "RunsOnce", ["CancelHolds"], "Futures",
        '@ \\/ me.at = "SayTrue"', "TRUE"),
    "rearm_overwrites": Fault(
        "future_periodic", "RunsOnce", ["CancelHolds"], "Futures",
        'IF future.phase = "running"', "IF TRUE"),
    "run_counts_as_cancelled": Fault(
        "future_once", "HasCause", ["DoneIsRun"], "Futures",
        'ELSE With("WriteEnding", "done")', 'ELSE With("WriteEnding", "cancelled")'),
    "worker_cancels": Fault(
        "future_once", "HasCause", ["EndedByCall"], "Futures",
        'Win(t, "queued", "running", "spent")', 'Win(t, "queued", "settling", "spent")'),
    "result_is_not_written": Fault(
        "future_once", "EndIsFinal", ["Published"], "Futures",
        "!.result = end, ", ""),
    "disown_revives": Fault(
        "future_once", "EndIsFinal", ["EndStays"], "Futures",
        'Cas("queued", "disowned")', 'IF @ \\in {"queued", "cancelled"} THEN "disowned" ELSE @'),
}

TEMPORAL = {"EndStays", "EndedByCall"}
