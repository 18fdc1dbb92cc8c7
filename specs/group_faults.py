# SPDX-License-Identifier: MIT
"""Wrong actions of Groups.tla. groups/faults.hpp has the twin's."""

from faults import Fault

FAULTS = {
    "taken_twice": Fault(
        "group_board", "GroupWaits", ["CountIsExact"], "Groups",
        'IF @ = "posted" THEN "taken" ELSE @', '"taken"'),
    "count_is_not_read": Fault(
        "group_board", "GroupWaits", ["AfterItsTasks"], "Groups",
        "@ \\/ group.count = 0", "TRUE"),
    "failure_is_not_counted": Fault(
        "group_failure", "SeesFailure", ["OwedErrorIsThrown"], "Groups",
        "IF group.error THEN @ + 1 ELSE @", "@"),
}

TEMPORAL: set[str] = set()
