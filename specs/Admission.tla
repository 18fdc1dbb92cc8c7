\* SPDX-License-Identifier: MIT
------------------------------ MODULE Admission ------------------------------
(* A submitter plans its attempts in order, with Refuse last. The attempt     *)
(* that succeeds drops the rest. The Refuse of one that waits says why it     *)
(* tries: it is in the "room", has found the pool "full" there, or is "late". *)
EXTENDS PoolState

Grow(bound) == <<[Do("ReserveRead") EXCEPT !.why = "task", !.bound = bound]>>

AdmitReadWord(t, e, task) ==
  LET why == CASE e.at = "Nothing" -> "none" [] e.at = "RoomOut" -> "late" [] OTHER -> "room"
  IN  /\ pool' = [pool EXCEPT !.fate[task] = "pending"]
      /\ Becomes(t, Then(t, When(ctl.state = RUNNING, Seeing("AdmitReadLimits", ctl))
                            \o <<[Do("Refuse") EXCEPT !.why = why, !.task = task]>>))
      /\ UNCHANGED ctl

AdmitReadLimits(t, e) ==
  LET bound == IF ThreadsFirst THEN pool.max ELSE CoreOrOne
      grow == IF e.seen.count = 0 THEN <<[Do("AdmitCheckQueue") EXCEPT !.bound = bound]>>
              ELSE When(e.seen.count < bound, Grow(bound))
      offer == <<[Do("Offer") EXCEPT !.bound = pool.max]>>
  IN  Reads(t, IF ThreadsFirst
               THEN When(pool.max > 1 \/ Capacity = 0, Step("AdmitReadIdle")) \o grow \o offer
               ELSE grow \o When(HandsOff, Step("AdmitReadIdle")) \o offer)

\* The first worker's task must not overtake one that is queued.
AdmitCheckQueue(t, e) == Reads(t, When(~HasWork, Grow(e.bound)))

AdmitReadIdle(t) == Reads(t, When(pool.sleepers # <<>>, Step("ClaimSleeper")))

ClaimSleeper(t) ==
  /\ Lock(t) /\ pool.sleepers # <<>>
  /\ LET w == Last(pool.sleepers)
         job == WithTask("TaskDone", Offered(t)) \o Step("WorkerReadWord")
     IN  /\ pool' = [pool EXCEPT !.sleepers = Without(@, w)]
         /\ threads' = [threads EXCEPT ![t] = Instead(t, Accepted(t)), ![w] = Roused(@, job)]
  /\ UNCHANGED ctl

ClaimNobody(t) == Lock(t) /\ pool.sleepers = <<>> /\ Reads(t, <<>>)

\* A queue that is both full and closed may say either. A lone worker is never
\* started past a full queue, whose tasks it would overtake.
Offer(t, e) ==
  \/ /\ Len(pool.queue) < Capacity /\ ~pool.closed
     /\ pool' = [pool EXCEPT !.queue = Append(@, Offered(t))]
     /\ Becomes(t, Instead(t, Step("SubmitReadIdle") \o Step("SubmitReadWord") \o Accepted(t)))
     /\ UNCHANGED ctl
  \/ /\ Len(pool.queue) >= Capacity
     /\ Meets(t, "full", When(e.bound > 1 \/ Capacity = 0, Grow(e.bound)) \o Step("RefuseReadWord"))
     /\ UNCHANGED pool
  \/ pool.closed /\ Reads(t, <<>>)

SubmitReadIdle(t) == Reads(t, When(NeedsWakeWithout(t), Step("WakeOne")))

SubmitReadWord(t) == Reads(t, <<[Do("ShortReadLimits") EXCEPT !.why = "queue", !.seen = ctl]>>)

\* With no worker at all, the task must not be queued.
FailedReadWord(t) ==
  LET Remains(e) == ctl.count > 0 \/ e.at \in {"AdmitReadIdle", "Refuse"}
  IN  Becomes(t, Instead(t, SelectSeq(Tail(Plan(t)), Remains))) /\ UNCHANGED <<ctl, pool>>

RefuseReadWord(t) ==
  LET refusal == Last(Plan(t))
  IN  IF ctl.state # RUNNING \/ refusal.why # "room" THEN Reads(t, <<>>)
      ELSE Becomes(t, Instead(t, <<[refusal EXCEPT !.why = "full"]>>)) /\ UNCHANGED <<ctl, pool>>

Refuse(t, e) ==
  IF e.why # "none"
  THEN LET next == [room |-> "RoomLeave", full |-> "RoomWait", late |-> "RoomOut"][e.why]
       IN  Meets(t, "nothing", WithTask(next, e.task)) /\ UNCHANGED pool ELSE
  /\ pool' = [pool EXCEPT !.fate[e.task] = "refused"]
  /\ Becomes(t, Then(t, <<>>))
  /\ UNCHANGED ctl
==============================================================================
