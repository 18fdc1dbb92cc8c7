# SPDX-License-Identifier: MIT
"""Wrong actions of Waits.tla. waits/faults.hpp has the twin's."""

from faults import Fault

BLIND_LOOK = ('IF over THEN "over" ELSE "open"', '"open"')

FAULTS = {
    "call_keeps_it": Fault(
        "wait_dependents", "ToldOnce", ["AtMostOnce"], "Waits",
        "![f] = Told(@)]", '![f] = [Told(@) EXCEPT !.place = "taken"]]'),
    "unlink_keeps_it": Fault(
        "wait_dependents", "ToldOnce", ["NotAfterUnlink"], "Waits",
        '[Moved(@, "none") EXCEPT !.left', "[@ EXCEPT !.left"),
    "change_tells_all": Fault(
        "wait_observers", "ToldOnce", ["NotBeforeTheEnd"], "Waits",
        "Take(Observes)", "Take(Linked)"),
    "dependent_does_not_look": Fault(
        "wait_dependents", "ToldOnce", ["AllAreTold"], "Waits", *BLIND_LOOK),
    "sleeper_does_not_look": Fault(
        "wait_sleepers", "WaitEnds", ["NoWaiterSleeps"], "Waits", *BLIND_LOOK),
    "change_tells_nobody": Fault(
        "wait_observers", "WaitEnds", ["NoWorkIsMissed"], "Waits",
        'Observes(f) THEN "TakeObservers"', 'Observes(f) THEN "Idle"'),
}

TEMPORAL: set[str] = set()
