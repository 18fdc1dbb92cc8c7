\* SPDX-License-Identifier: MIT
------------------------------ MODULE PoolState ------------------------------
(* The constants, variables and vocabulary of the pool protocol.              *)
(*                                                                            *)
(* In place of a program counter, a call stack and local variables, a thread  *)
(* has a plan: the steps that it has still to take, each with the values that *)
(* it will need. An action takes the first step off the plan, and puts what   *)
(* follows from it in front of the rest (Then) or in place of it (Instead).   *)
EXTENDS Naturals, Sequences

CONSTANTS
  Core, Max, CoreTimeout,  \* the limits at the start
  Capacity,                \* of the queue; 0 is hand-off
  ThreadsFirst,            \* the growth order
  Timeouts,                \* whether keep-alive may pass
  StartFailures,           \* how many thread starts may fail
  JdkRule,                 \* after a failed start, do not look at the queue
  Submitters, TasksEach,
  OwnerCalls, RivalCalls,  \* the other calls, made by two more threads
  NewCore, NewMax          \* what "resize" sets

\* How many submitters wait for room for their last task. A .cfg may set it like a constant.
Blockers == 0

VARIABLES
  ctl,     \* the word: [state, count]
  pool,    \* everything else that threads share
  threads  \* the clients, then each worker in the order of starting

vars == <<ctl, pool, threads>>

RUNNING == 0  SHUTDOWN == 1  STOP == 2  TIDYING == 3  TERMINATED == 4

Clients == Submitters + 2
Tasks == 1 .. Submitters * TasksEach
HandsOff == ThreadsFirst \/ Capacity = 0

\* Where nobody ever waits, the steps that look for a waiter change nothing, and are left out.
MayBlock == Blockers > 0
WaitsIdle == "wait_idle" \in OwnerCalls \cup RivalCalls

Word(state, count) == [state |-> state, count |-> count]

Do(at) == [at     |-> at,
           why    |-> "none",      \* what the permit, advance, eviction or attempt is for
           locked |-> FALSE,       \* the thread holds the mutex until it has taken this step
           seen   |-> Word(0, 0),  \* an earlier read of ctl
           bound  |-> 0,
           task   |-> 0,
           rounds |-> 0]           \* how many more workers a resize may start

Step(at) == <<Do(at)>>
Seeing(at, seen) == <<[Do(at) EXCEPT !.seen = seen]>>
WithTask(at, task) == <<[Do(at) EXCEPT !.task = task]>>
When(condition, steps) == IF condition THEN steps ELSE <<>>

\* The next step of the same routine as e: the same reason, bound and lock.
MovedTo(at, e, seen) == <<[e EXCEPT !.at = at, !.seen = seen]>>
Unseen == Word(0, 0)

\* met is history: whether this call has met a "full" queue or the "failure" of a thread's start.
Thread(plan, permits) ==
  [plan |-> plan, calls |-> 0, permits |-> permits, searching |-> FALSE, timedOut |-> FALSE,
   met |-> "nothing"]

NoClient == [t \in 1 .. Clients |-> FALSE]
EmptyRoom == [waiters |-> NoClient, tickets |-> 0]

Init ==
  /\ ctl = Word(RUNNING, 0)
  /\ pool = [core |-> Core, max |-> Max, coreTimeout |-> CoreTimeout,
             queue |-> <<>>, closed |-> FALSE,
             sleepers |-> <<>>,                     \* the newest is last
             room |-> EmptyRoom,
             idle |-> [wanted |-> FALSE, waiters |-> NoClient,
                       wasIdle |-> FALSE, misled |-> FALSE],  \* these two are history
             fate |-> [k \in Tasks |-> "unborn"],   \* from here on: history, for the promises
             hooks |-> 0, failures |-> 0, awaited |-> FALSE]
  /\ threads = [t \in 1 .. Clients |-> Thread(<<>>, 0)]

Last(s) == s[Len(s)]
Front(s) == SubSeq(s, 1, Len(s) - 1)
Range(s) == {s[i] : i \in DOMAIN s}
Without(s, x) == SelectSeq(s, LAMBDA y : y # x)

Plan(t) == threads[t].plan
Now(t) == IF Plan(t) = <<>> THEN Do("Nothing") ELSE Head(Plan(t))

\* Thread t after its step. A step with no plan begins a call.
Instead(t, steps) ==
  [threads[t] EXCEPT !.plan = steps, !.met = IF steps = <<>> THEN "nothing" ELSE @]
Then(t, steps) ==
  IF Plan(t) = <<>> THEN [threads[t] EXCEPT !.plan = steps, !.calls = @ + 1]
                    ELSE Instead(t, steps \o Tail(Plan(t)))

Becomes(t, thread) == threads' = [threads EXCEPT ![t] = thread]
Reads(t, steps) == Becomes(t, Then(t, steps)) /\ UNCHANGED <<ctl, pool>>
Meets(t, what, steps) == Becomes(t, [Then(t, steps) EXCEPT !.met = what]) /\ UNCHANGED ctl

\* The guard of a step that takes the pool's mutex.
Lock(t) == \A u \in DOMAIN threads : u = t \/ ~Now(u).locked

HasWork == pool.queue # <<>>
HasBusyWorker == \E t \in DOMAIN threads : \E e \in Range(Plan(t)) : e.at = "TaskDone"
CoreOrOne == IF pool.core = 0 THEN 1 ELSE pool.core

\* The task being submitted stays in the plan's final Refuse until it is accepted.
Offered(t) == Last(Plan(t)).task

\* What is left of the plan once that task is accepted.
Accepted(t) == When(Last(Plan(t)).why = "room", Step("RoomLeave"))

OfferOne == When(MayBlock, Step("RoomOffer"))
OfferAll == When(MayBlock, Step("RoomOfferAll"))
NotifyIdle == When(WaitsIdle, Step("Notify"))

NeedsWakeWithout(t) ==
  pool.sleepers # <<>> /\ \A u \in DOMAIN threads : u = t \/ ~threads[u].searching

\* A sleeper's plan ends with its sleep. It may have yet to tell others that it has parked.
Roused(thread, steps) == [thread EXCEPT !.plan = Front(@) \o Step("Sleep") \o steps]

\* It is no searcher until it runs: it may have to wait long for a CPU.
Wakened(thread) == Roused(thread, Step("StartSearch"))
==============================================================================
