\* SPDX-License-Identifier: MIT
------------------------------ MODULE Admission ------------------------------
(* A submitter plans its attempts in order, with Refuse last. The attempt     *)
(* that succeeds drops the rest.                                              *)
EXTENDS PoolState

Grow(bound) == <<[Do("ReserveRead") EXCEPT !.why = "task", !.bound = bound]>>

AdmitReadWord(t, task) ==
  /\ pool' = [pool EXCEPT !.fate[task] = "pending"]
  /\ Becomes(t, Then(t, When(ctl.state = RUNNING, Seeing("AdmitReadLimits", ctl))
                        \o WithTask("Refuse", task)))
  /\ UNCHANGED ctl

AdmitReadLimits(t, e) ==
  LET offer == <<[Do("Offer") EXCEPT !.bound = pool.max]>>
  IN  Reads(t, IF ThreadsFirst
               THEN Step("AdmitReadIdle")
                    \o When(e.seen.count < pool.max, Grow(pool.max))
                    \o offer
               ELSE When(e.seen.count < pool.core, Grow(pool.core))
                    \o When(e.seen.count = 0 /\ pool.core = 0, Step("AdmitCheckQueue"))
                    \o When(HandsOff, Step("AdmitReadIdle"))
                    \o offer)

AdmitCheckQueue(t) == Reads(t, When(~HasWork, Grow(1)))

AdmitReadIdle(t) == Reads(t, When(pool.sleepers # <<>>, Step("ClaimSleeper")))

ClaimSleeper(t) ==
  /\ Lock(t) /\ pool.sleepers # <<>>
  /\ LET w == Last(pool.sleepers)
         job == Step("Sleep") \o WithTask("TaskDone", Offered(t)) \o Step("WorkerReadWord")
     IN  /\ pool' = [pool EXCEPT !.sleepers = Without(@, w)]
         /\ threads' = [threads EXCEPT ![t].plan = <<>>, ![w].plan = job]
  /\ UNCHANGED ctl

ClaimNobody(t) == Lock(t) /\ pool.sleepers = <<>> /\ Reads(t, <<>>)

\* A queue that is both full and closed may say either.
Offer(t, e) ==
  \/ /\ Len(pool.queue) < Capacity /\ ~pool.closed
     /\ pool' = [pool EXCEPT !.queue = Append(@, Offered(t))]
     /\ Becomes(t, Instead(t, Step("SubmitReadIdle") \o Step("SubmitReadWord")))
     /\ UNCHANGED ctl
  \/ Len(pool.queue) >= Capacity /\ Reads(t, Grow(e.bound) \o Step("RefuseReadWord"))
  \/ pool.closed /\ Reads(t, <<>>)

SubmitReadIdle(t) == Reads(t, When(NeedsWakeWithout(t), Step("WakeOne")))

SubmitReadWord(t) == Reads(t, <<[Do("ShortReadLimits") EXCEPT !.why = "queue", !.seen = ctl]>>)

\* With no worker at all, the task must not be queued.
FailedReadWord(t) ==
  LET Remains(e) == ctl.count > 0 \/ e.at \in {"AdmitReadIdle", "Refuse"}
  IN  Becomes(t, Instead(t, SelectSeq(Tail(Plan(t)), Remains))) /\ UNCHANGED <<ctl, pool>>

RefuseReadWord(t) == Reads(t, <<>>)

Refuse(t, e) ==
  /\ pool' = [pool EXCEPT !.fate[e.task] = "refused"]
  /\ Becomes(t, Then(t, <<>>))
  /\ UNCHANGED ctl
==============================================================================
