\* SPDX-License-Identifier: MIT
------------------------------- MODULE Groups -------------------------------
(* One task group: its board, its count, its failure and its waiters. Any     *)
(* thread may make any call. Each action is one atomic step of the kernel,    *)
(* which reports it as "Group." and its name. Waits.tla has how a waiter is   *)
(* woken.                                                                     *)
EXTENDS Naturals, Sequences, FiniteSets

CONSTANTS Threads,
          Tasks,
          Failures,  \* how many tasks may throw
          Calls      \* the first action of each call that may be made

(* tasks[k]          "none" so far, "posted" on the board, "taken" by whoever *)
(*                   will run it or drop it, or "finished"                    *)
(* group.error       a failure that no wait has reported                      *)
(* group.failures    how many have been reported, of the `thrown`             *)
(* threads[t]        where it is; the failures when its wait began; whether   *)
(*                   it has seen the count at 0; and only for the promises,   *)
(*                   how many tasks there were then, and whether it is owed   *)
(*                   an error                                                 *)
VARIABLES group, tasks, threads
vars == <<group, tasks, threads>>

Idle == [at |-> "Idle", before |-> 0, clear |-> FALSE, covers |-> 0, owed |-> FALSE]
Go(t, next) == threads' = [threads EXCEPT ![t] = next]
GoOn(t, place) == Go(t, [threads[t] EXCEPT !.at = place])

Init ==
  /\ group = [count |-> 0, cancelled |-> FALSE, error |-> FALSE, failures |-> 0, thrown |-> 0]
  /\ tasks = [k \in 1 .. Tasks |-> "none"]
  /\ threads = [t \in 1 .. Threads |-> Idle]

Begun == Cardinality({k \in 1 .. Tasks : tasks[k] # "none"})

\* The outcome's mutex is held from a Report to its Reset. Every other use of it is one step.
Unlocked == \A t \in 1 .. Threads : threads[t].at # "Reset"

------------------------------------------------------------------------------
(* Tasks. One that runs inside run(), or is a future, is never on the board.  *)

Count(stage) ==
  /\ Begun < Tasks
  /\ tasks' = [tasks EXCEPT ![Begun + 1] = stage]
  /\ group' = [group EXCEPT !.count = @ + 1] /\ UNCHANGED threads

Post(t) == Count("posted")
Begin(t) == Count("taken")

\* A worker, a waiter, cancel() and whoever drops the pool's entry may all try.
Take(t) ==
  /\ \E k \in 1 .. Begun : tasks' = [tasks EXCEPT ![k] = IF @ = "posted" THEN "taken" ELSE @]
  /\ UNCHANGED <<group, threads>>

Finish(t) ==
  /\ \E k \in 1 .. Begun : tasks[k] = "taken" /\ tasks' = [tasks EXCEPT ![k] = "finished"]
  /\ group' = [group EXCEPT !.count = @ - 1] /\ UNCHANGED threads

Cancel(t) == Unlocked /\ group' = [group EXCEPT !.cancelled = TRUE] /\ UNCHANGED <<tasks, threads>>

Fail(t) ==
  /\ Unlocked /\ group.thrown < Failures
  /\ group' = [group EXCEPT !.cancelled = TRUE, !.error = TRUE, !.thrown = @ + 1]
  /\ threads' = [u \in 1 .. Threads |-> IF threads[u].at = "Waiting" /\ ~threads[u].clear
                                          THEN [threads[u] EXCEPT !.owed = TRUE] ELSE threads[u]]
  /\ UNCHANGED tasks

------------------------------------------------------------------------------
(* A wait, which may also time out or throw.                                  *)

BeginWait(t) ==
  /\ Go(t, [Idle EXCEPT !.at = "Waiting", !.before = group.failures, !.covers = Begun,
                        !.owed = group.error])
  /\ UNCHANGED <<group, tasks>>

ReadCount(t) ==
  Go(t, [threads[t] EXCEPT !.clear = @ \/ group.count = 0]) /\ UNCHANGED <<group, tasks>>

EndWait(t) ==
  (Go(t, Idle) \/ (threads[t].clear /\ GoOn(t, "ReadCancelled"))) /\ UNCHANGED <<group, tasks>>

ReadCancelled(t) ==
  GoOn(t, IF group.cancelled THEN "Report" ELSE "ReadFailures") /\ UNCHANGED <<group, tasks>>

Report(t) ==
  /\ Unlocked
  /\ group' = [group EXCEPT !.failures = IF group.error THEN @ + 1 ELSE @, !.error = FALSE]
  /\ GoOn(t, "Reset") /\ UNCHANGED tasks

Reset(t) == group' = [group EXCEPT !.cancelled = FALSE] /\ GoOn(t, "ReadFailures") /\ UNCHANGED tasks

\* It throws if they have risen.
ReadFailures(t) == Go(t, Idle) /\ UNCHANGED <<group, tasks>>

------------------------------------------------------------------------------

Choices(at) == CASE at = "Idle" -> Calls [] at = "Waiting" -> {"ReadCount", "EndWait"} [] OTHER -> {at}

Actions == {"Post", "Begin", "Take", "Finish", "Cancel", "Fail", "BeginWait", "ReadCount", "EndWait",
            "ReadCancelled", "Report", "Reset", "ReadFailures"}

Does(t, action) ==
  /\ action \in Choices(threads[t].at)
  /\ CASE action = "Post"          -> Post(t)
       [] action = "Begin"         -> Begin(t)
       [] action = "Take"          -> Take(t)
       [] action = "Finish"        -> Finish(t)
       [] action = "Cancel"        -> Cancel(t)
       [] action = "Fail"          -> Fail(t)
       [] action = "BeginWait"     -> BeginWait(t)
       [] action = "ReadCount"     -> ReadCount(t)
       [] action = "EndWait"       -> EndWait(t)
       [] action = "ReadCancelled" -> ReadCancelled(t)
       [] action = "Report"        -> Report(t)
       [] action = "Reset"         -> Reset(t)
       [] action = "ReadFailures"  -> ReadFailures(t)

Next == \E t \in 1 .. Threads : \E action \in Actions : Does(t, action)
Spec == Init /\ [][Next]_vars

------------------------------------------------------------------------------
(* The promises.                                                              *)

\* GroupWaits. The first also says that the count is 0 once all have finished, so a wait can end.
CountIsExact == group.count = Cardinality({k \in 1 .. Tasks : tasks[k] \in {"posted", "taken"}})
AfterItsTasks ==
  \A t \in 1 .. Threads : threads[t].clear => \A k \in 1 .. threads[t].covers : tasks[k] = "finished"

\* SeesFailure
OwedErrorIsThrown ==
  \A t \in 1 .. Threads :
    (threads[t].at = "ReadFailures" /\ threads[t].owed) => group.failures # threads[t].before
==============================================================================
