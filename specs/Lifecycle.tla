\* SPDX-License-Identifier: MIT
------------------------------ MODULE Lifecycle ------------------------------
(* The life of a pool, with no threads and no tasks in it. Pool refines this  *)
(* module; twin/lifecycle.hpp is the same in C++.                             *)
EXTENDS Naturals

VARIABLES
  state,    \* the ctl word's run state
  count,    \* the ctl word's count of permits
  backlog,  \* whether a task is queued
  hooks     \* how often the termination hook has been entered

vars == <<state, count, backlog, hooks>>

RUNNING == 0  SHUTDOWN == 1  STOP == 2  TIDYING == 3  TERMINATED == 4

Init == state = RUNNING /\ count = 0 /\ backlog = FALSE /\ hooks = 0

Reserve ==
  /\ state <= SHUTDOWN
  /\ count' = count + 1
  /\ UNCHANGED <<state, backlog, hooks>>

Release ==
  /\ count > 0
  /\ count' = count - 1
  /\ UNCHANGED <<state, backlog, hooks>>

Advance(target) ==
  /\ state < target
  /\ state' = target
  /\ UNCHANGED <<count, backlog, hooks>>

Tidy ==
  /\ state = STOP \/ (state = SHUTDOWN /\ ~backlog)
  /\ count = 0
  /\ state' = TIDYING
  /\ hooks' = hooks + 1
  /\ UNCHANGED <<count, backlog>>

Terminate ==
  /\ state = TIDYING
  /\ state' = TERMINATED
  /\ UNCHANGED <<count, backlog, hooks>>

\* Even after TIDYING: an offer can slip in before shutdown_now closes the queue.
FillOrEmpty == backlog' = ~backlog /\ UNCHANGED <<state, count, hooks>>

Next == Reserve \/ Release \/ Advance(SHUTDOWN) \/ Advance(STOP) \/ Tidy \/ Terminate
          \/ FillOrEmpty

Spec == Init /\ [][Next]_vars

Edges == { <<RUNNING, SHUTDOWN>>, <<RUNNING, STOP>>, <<SHUTDOWN, STOP>>,
           <<SHUTDOWN, TIDYING>>, <<STOP, TIDYING>>, <<TIDYING, TERMINATED>> }

Rises == <<state, state'>> \in Edges

StateRises == [][Rises]_state

HookOnce == hooks = IF state >= TIDYING THEN 1 ELSE 0
==============================================================================
