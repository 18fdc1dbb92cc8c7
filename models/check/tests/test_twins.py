# SPDX-License-Identifier: MIT
"""Each buggy program fails for its reason and at its marked lines, and its right twin passes."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from running import HERE, Run, check, run

RACE = "NoDataRace"
ASSERTION = "AssertionsHold"
FEWEST = r"has {} preemptions?, the fewest"

# What the report of the buggy twin must match.
BUGS = {
    "lock_order": "to lock ledger, held by thread 2.*to lock accounts, held by thread 1",
    "check_then_act": f"seats == 0.*{FEWEST.format(1)}",
    "try_lock_skips_work": "fails to take mutex",
    "timed_lock_ignored": f"{RACE}.*--timeouts 0",
    "write_under_shared_lock": f"{RACE}.*reads hits.*writes hits",
    "spin_lock_kept": "NoDeadlock.*waits to lock lock, held by thread 1",
    "foreign_unlock": "NoMisuse.*does not hold it",
    "lost_notify": "notification on Mailbox::changed.*came too early.*notifies nobody",
    "one_of_two_woken": r"NoDeadlock.*woke thread \d instead",
    "spurious_wake_up": f"{ASSERTION}.*wakes spuriously",
    "late_round_of_a_loop": ASSERTION,
    "latch_too_soon": RACE,
    "barrier_phase_missed": rf"{RACE}.*cells\[\d\]",
    "posix_barrier_short": "waits at the barrier meeting",
    "semaphore_starts_open": RACE,
    "posix_semaphore_short": "waits for the semaphore items",
    "atomic_wait_unnotified": "NoDeadlock.*notification on small",
    "once_by_hand": RACE,
    "static_local": f"{RACE}.*uses",
    "thread_local_destructor": f"{RACE}.*total",
    "key_destructor": rf"{RACE}.*counts\[0\]",
    "promise_unkept": "NoDeadlock.*in std::future::get",
    "shared_exception": "a message on the heap.*NoCrash",
    "shared_stream": f"{RACE}.*log",
    "stop_callback_unguarded": RACE,
    "weak_pointer_expires": f"{ASSERTION}.*weak.lock",
    "shared_pointer_reassigned": f"{RACE}.*config",
    "racy_counter": f"commits == 1.*{FEWEST.format(1)}",
    "publication": rf"{RACE}.*FIRST: writes shelf.slots\[2\].*FAILS: reads shelf.slots\[2\]",
    "publication_by_fences": RACE,
    "dekker_needs_seq_cst": rf"{ASSERTION}.*loads STALE wants\[\d\]: 0",
    "neighbouring_bytes": rf"{RACE}.*bytes\[3\]",
    "atomic_of_16_bytes": ASSERTION,
    "atomic_of_32_bytes": ASSERTION,
    "used_after_free": "NoUseAfterFree.*main frees.*thread 1 reads.*allocated at",
    "freed_during_use": "NoUseAfterFree.*nothing makes the free wait",
    "freed_twice": "NoUseAfterFree.*frees.*frees",
    "null_pointer": "NoCrash.*Segmentation fault",
    "exit_status": "exited with 3",
    "outlives_main": ASSERTION,
    "main_ends_first": ASSERTION,
    "lost_update": f"count == 2.*{FEWEST.format(1)}",
    "freed_before_the_unlock": "NoUseAfterFree.*uses Job::mutex",
    "stack_overflow": r"NoCrash.*crashes at memory.cpp:\d+",
    "crowd": f"{ASSERTION}.*thread 130",
    "hour_long_timeout": f"{RACE}.*its time is up",
    "sleep_as_a_lock": f"{ASSERTION}.*--timeouts 0",
    "clock_never_goes_back": ASSERTION,
    "deadline_in_a_loop": f"{ASSERTION}.*a day has passed",
    "polls_for_an_hour": "NoLivelock",
    "spins_for_ever": "NoLivelock.*goes round a loop",
    "backs_off_for_ever": "NoLivelock",
    "polite_for_ever": "NoLivelock",
    "spins_then_sleeps": "NoDeadlock",
    "busy_until_stopped": ASSERTION,
    "watches_the_clock": ASSERTION,
    "deadline_without_carry": f"{ASSERTION}.*a day has passed",
    "deadline_all_in_nanoseconds": ASSERTION,
    "late_wake_up": r"NoDeadlock\n.*\n  This needs a sleep or a time-out to end.*--timeouts 0",
    "poller_beside_a_worker": "NoLivelock",
    "two_spinners_and_a_setter": "NoLivelock",
    "long_hand_over": "NoLivelock",
    "stress_of_the_usual_size": f"{ASSERTION}.*It was sampled",
    "failure_counted_until_exit": "exited with 1.*is preempted",
    "file_check_then_create": "winners == 1",
    "file_closed_twice": ASSERTION,
    "file_seek_then_write": f"{ASSERTION}.*lseek.*is preempted.*lseek",
    "file_read_half_written": ASSERTION,
    "file_lock_shared": f"{RACE}.*count",
    "pipe_wakes_first": "NoDeadlock.*waits for a descriptor",
    "pipe_overfilled": "NoDeadlock.*waits for a descriptor",
    "pipe_closed_under_its_reader": "NoDeadlock",
    "loop_with_poll": "NoDeadlock",
    "loop_with_select": "NoDeadlock",
    "both_claims_stand": "AssertionsHold.*BEFORE an earlier store",
    "sleeps_after_a_long_spin": "NoDeadlock",
    "counts_its_rounds": "AssertionsHold",
    "spins_for_a_sleeper": RACE,
    "loop_with_epoll": "NoDeadlock",
    "loop_with_epoll_pwait2": "NoDeadlock",
    "socket_hands_over": f"{RACE}.*payload",
    "timer_file_as_a_lock": f"{ASSERTION}.*--timeouts 0",
    "set_up_runs_commands": RACE,
    "flag_then_pause": "NoDeadlock.*waits for a signal",
    "signal_ends_a_wait": f"{ASSERTION}.*handles signal 10",
    "signal_blocked_too_late": "NoCrash.*Terminated",
    "alarm_ends_a_sleep": "NoDeadlock",
    "cancelled_with_the_mutex": "NoDeadlock.*is cancelled",
    "cancelled_halfway": "balance == 0",
    "fault_in_pthread_create": "NoMisuse.*cannot start a thread",
    "fault_in_malloc": "NoDeadlock.*gets no memory",
    "fault_in_a_wait": f"{ASSERTION}.*gets EINTR",
    "destroyed_while_held": "destroyed while it was held",
    "destroyed_while_awaited": "destroyed while thread 1 waits",
    "used_after_destruction": "used after its destruction",
    "posted_after_destruction": "used after its destruction",
    "foreign_read_unlock": "NoMisuse.*does not hold it",
    "robust_owner_died": ASSERTION,
    "local_of_ended_thread": "NoUseAfterFree.*local",
    "local_used_after_the_word": "NoUseAfterFree.*local",
    "own_stack_freed_early": "stack is freed",
    "thread_id_returns": f"{ASSERTION}.*the id of thread 1",
    "ready_before_the_thread_ends": f"{RACE}.*total",
    "overflow_after_count": "byte 2 of a block of 2 bytes",
    "address_as_version": f"{ASSERTION}.*address of the freed",
    "loser_leaks_its_table": "NoLeak.*64 bytes",
    "static_time_buffer": f"{RACE}.*library's own state",
    "static_tokeniser": RACE,
    "formatted_into_shared": f"{RACE}.*names",
    "stream_lock_guards_a_count": f"{RACE}.*line",
    "prints_from_threads": f"{RACE}.*totals",
    "relaxed_unlock": RACE,
    "annotated_lock": RACE,
    "annotated_flag": RACE + ".*An annotation claims an order",
    "annotated_unseen_flag": RACE,
    "ignored_region": RACE,
    "biased_lock": ASSERTION,
}
GOALS = "--preemptions 2 --samples 20"
# Those that are too large for GOALS, or need more.
OPTIONS = {
    "barrier_phase_missed": "--preemptions 1 --samples 50",
    "one_of_two_woken": "--preemptions 1 --samples 50",
    "spins_for_ever": "--preemptions 1 --samples 50",
    "crowd": "--samples 20",
    "polls_for_an_hour": "--samples 5",
    "watches_the_clock": "--samples 5",
    "busy_until_stopped": "--preemptions 0 --samples 100",
    "freed_before_the_unlock": f"--allow-races {GOALS}",
    "lost_update": f"--allow-races {GOALS}",
    "late_wake_up": "--preemptions 1 --samples 200",
    "poller_beside_a_worker": "--samples 5",
    "two_spinners_and_a_setter": "--samples 20",
    "long_hand_over": "--samples 2",
    "stress_of_the_usual_size": "--samples 2",
    **{name: f"--faults 1 {GOALS}" for name in BUGS if name.startswith("fault_")},
}
# With their options.
REFUSALS = {
    "accepts_a_connection": ("", r"cannot control accept\(\)"),
    "reads_from_outside": ("", r"cannot control read\(\)"),
    "forks_beside_a_thread": ("", r"cannot control fork\(\) once there are threads"),
    "throws_dice": ("", "behaved differently.*std::random_device"),
    "starts_too_many_threads": ("", "at most 4096 threads"),
    "counts_for_ever": ("--seconds 0.1", "had not ended after.*Shrink the test"),
    "allocates_for_ever": ("--memory 100", "more than 100 MiB.*--memory raises that"),
}


def marked_lines(name: str) -> list[str]:
    return [f"{file.name}:{number}" for file in (HERE / "programs").glob("*.cpp")
            for number, line in enumerate(file.read_text().splitlines(), start=1)
            if line.endswith(f"// <{name}>")]


class Twins(unittest.TestCase):
    def expect(self, result: Run, status: int, pattern: str) -> None:
        self.assertEqual(result.returncode, status, result.stdout)
        self.assertRegex(result.stdout, re.compile(pattern, re.DOTALL))

    def expect_lines(self, result: Run, name: str) -> None:
        for place in marked_lines(name):
            self.assertRegex(result.stdout, rf"\b{place}\b")
        self.assertNotRegex(result.stdout, r"\b(atomic_base|std_mutex|gthr-default|invoke)\.h")

    def test_every_program_is_tested(self) -> None:
        listed = check("").stdout.partition("pass ")[0].split()
        self.assertEqual(set(listed), {*BUGS, *REFUSALS, "long_loop", "prints_at_length",
                                       "calls_the_unknown", "shares_nothing", "starts_afresh",
                                       "cleans_up_after_itself"})

    def test_buggy_twins_fail(self) -> None:
        for name, pattern in BUGS.items():
            with self.subTest(name):
                result = check(f"{OPTIONS.get(name, GOALS)} --samples 5000", name, "buggy")
                self.expect(result, 1, pattern)
                self.expect_lines(result, name)

    def test_right_twins_pass(self) -> None:
        for name in BUGS:
            with self.subTest(name):
                result = check(OPTIONS.get(name, GOALS), name, "right")
                self.expect(result, 0, r"pass \S+: (every schedule|\d+ sampled schedules, not exh)")

    def test_what_cannot_be_controlled_is_refused(self) -> None:
        for name, (options, pattern) in REFUSALS.items():
            with self.subTest(name):
                result = check(options, name)
                self.expect(result, 2, f"CANNOT CHECK.*{pattern}")
                self.expect_lines(result, name)

    def test_a_pass_names_what_it_did_not_see(self) -> None:
        result = check(GOALS, "calls_the_unknown")
        self.expect(result, 0, r"does not model system call \d+, in inotify_init1\(\).*"
                               "use of memory is not seen: .*inotify_init1")
        self.expect_lines(result, "calls_the_unknown")
        self.expect(check(GOALS, "ignored_region"), 0, "annotation hides races.*orders.cpp")
        self.expect(check(GOALS, "set_up_runs_commands"), 0, "Another process ran")

    def test_a_search_that_barely_ran_is_no_pass(self) -> None:
        self.expect(check("--seconds 0.001", "long_hand_over"), 2, "barely ran.*Shrink the test")

    def test_long_output_keeps_its_head_and_tail(self) -> None:
        result = check(GOALS, "prints_at_length")
        self.expect(result, 0, r"^first\n.*left out \d+ bytes.*\nlast\n")
        self.assertLess(len(result.stdout), 2_000_000)

    def test_a_limit_on_addresses_is_named(self) -> None:
        limited = run("sh", "-c", 'ulimit -v 4000000; exec "$0" racy_counter',
                      os.environ["PROGRAMS"])
        self.expect(limited, 2, "ulimit -v allows 3906 MiB")

    def test_a_long_loop_is_no_livelock(self) -> None:
        self.expect(check("--samples 1", "long_loop"), 0, "pass")

    def test_each_kind_of_fault_can_be_ruled_out(self) -> None:
        for name, option in [("sleep_as_a_lock", "--timeouts 0"),
                             ("deadline_in_a_loop", "--timeouts 0"),
                             ("spurious_wake_up", "--spurious 0"),
                             ("dekker_needs_seq_cst", "--stale-reads 0"),
                             ("loser_leaks_its_table", "--allow-leaks --spurious 0"),
                             ("fault_in_malloc", "--spurious 0")]:
            with self.subTest(name):
                self.expect(check(f"{GOALS} {option}", name, "buggy"), 0, " 0 (early|spur|stale)")

    def test_a_pass_says_what_it_covered(self) -> None:
        self.expect(check("--preemptions 0 --samples 0", "loop_with_poll", "right"), 0,
                    "every schedule within 0 preemptions.*not exhaustive.*cannot follow files")
        self.expect(check("", "racy_counter", "right"), 0, r"every schedule \([^\n]*\n  Load buff")
        self.expect(check("", "shares_nothing"), 0, r"every schedule \(1 execution\)")
        self.expect(check("", "counts_its_rounds"), 0, r"every schedule \(21 executions\)")
        self.expect(check("--exhaustive", "sleeps_after_a_long_spin"), 0, "but for the late rounds")
        self.expect(check("--exhaustive", "loop_with_poll"), 2, "not every behaviour")

    def test_executions_share_a_process_and_nothing_else(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            result = check("--samples 2000", "starts_afresh", CTLPOOL_EVIDENCE_DIR=folder)
            self.expect(result, 0, "pass")
            counts = json.loads(next(Path(folder).iterdir()).read_text())["counts"]
        self.assertLess(counts["processes"], counts["random_executions"] / 20)

    def test_no_execution_is_given_up_before_its_clean_up(self) -> None:
        self.expect(check(GOALS, "cleans_up_after_itself"), 0, "pass")

    def test_a_terminal_shows_progress(self) -> None:
        reader, terminal = os.openpty()
        with subprocess.Popen([os.environ["PROGRAMS"], "barrier_phase_missed"], stderr=terminal,
                              env={"CTLPOOL_CHECK": "--seconds 900 --samples 4000000000",
                                   "PATH": os.environ["PATH"]}) as process:
            shown = b""
            while b" of about " not in shown and process.poll() is None:
                shown += os.read(reader, 1000)
            process.kill()
        self.assertRegex(shown.decode(), r"\r[\d,]+ samples.* executions of about \d")

    def test_a_goal_that_is_not_reached_is_no_pass(self) -> None:
        self.expect(check("--seconds 0.2 --preemptions 9", "barrier_phase_missed"), 2, "ran out")

    def test_the_printed_command_replays_the_failure(self) -> None:
        for name in ("lost_update", "dekker_needs_seq_cst", "barrier_phase_missed",
                     "loser_leaks_its_table", "fault_in_malloc", "stress_of_the_usual_size",
                     "both_claims_stand", "sleeps_after_a_long_spin"):
            with self.subTest(name):
                found = check(f"{OPTIONS.get(name, GOALS)} --samples 5000", name, "buggy").stdout
                again = run("sh", "-c", found.split("Replay: ")[1], PADDING="x" * 1000,
                            CTLPOOL_CHECK_ALWAYS="1")
                self.expect(again, 1, "Debug: .* gdb ")
                self.assertEqual(again.stdout.splitlines()[:4], found.splitlines()[:4])

    def test_a_schedule_that_is_cut_short_or_does_not_fit_is_an_error(self) -> None:
        [schedule] = re.findall(r"--replay ([^' ]+)", check(GOALS, "lock_order", "buggy").stdout)
        for end in range(1, len(schedule)):
            self.expect(check(f"--replay {schedule[:end]}", "lock_order", "buggy"), 2, "cut short")
        self.expect(check(f"--replay {schedule}", "long_loop"), 2, "does not fit")

    def test_a_bad_option_names_its_cause(self) -> None:
        for options, cause in [("--seconds 0", "takes a positive number"),
                               ("--preemptions 15", "from 0 to 14"),
                               ("--second 1", "no option '--second'"),
                               ("--replay 1.x", "is not a schedule")]:
            self.expect(check(options, "racy_counter"), 2, cause)

    def test_several_jobs_agree_with_one(self) -> None:
        for twin, status, pattern in [("buggy", 1, FEWEST.format(1)), ("right", 0, "every")]:
            self.expect(run(os.environ["PROGRAMS"], "lock_order", twin,
                            CTLPOOL_CHECK=f"--jobs 3 --seconds 900 {GOALS}"), status, pattern)


if __name__ == "__main__":
    unittest.main()
