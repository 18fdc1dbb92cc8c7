# SPDX-License-Identifier: MIT
"""Wrong actions, to show that each clause of each promise can fail. faults.hpp has the twin's."""

from faults import Fault

FAULTS = {
    "drop_spares_disowned": Fault(
        "future_once", "FuturesResolve", ["GoneIsSettled"], "Futures",
        "Go(t, DropNext)", 'Go(t, IF future.phase = "disowned" THEN Idle ELSE DropNext)'),
    "early_run_stays_queued": Fault(
        "future_runners", "RunsOnce", ["OneRun"], "Futures",
        'Win(t, "queued", "running", future.entry)',
        "UNCHANGED future /\\ "
        'Go(t, IF future.phase = "queued" THEN With("RunBody", "running") ELSE Idle)'),
    "cancel_always_says_true": Fault(
        "future_once", "RunsOnce", ["CancelHolds"], "Futures",
        '@ \\/ me.at = "SayTrue"', "TRUE"),
    "rearm_overwrites": Fault(
        "future_periodic", "RunsOnce", ["CancelHolds"], "Futures",
        'IF future.phase = "running"', "IF TRUE"),
    "result_is_not_written": Fault(
        "future_once", "EndIsFinal", ["Published"], "Futures",
        "!.result = end, ", ""),
    "disown_revives": Fault(
        "future_once", "EndIsFinal", ["EndStays"], "Futures",
        'Cas("queued", "disowned")', 'IF @ \\in {"queued", "cancelled"} THEN "disowned" ELSE @'),
}

TEMPORAL = {"EndStays"}
