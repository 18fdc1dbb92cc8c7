\* SPDX-License-Identifier: MIT
------------------------------- MODULE Permits -------------------------------
(* Taking a permit, starting its thread, giving it back, and terminating.     *)
(* A permit is for a new "task", for the "queue", for a "prestart", or for a  *)
(* retiring worker to "stay".                                                 *)
EXTENDS PoolState

(* The look at the queue that is owed after queueing a task, giving up a      *)
(* permit or raising a limit.                                                 *)

ShortReadLimits(t, e) ==
  LET wanted == IF ThreadsFirst THEN pool.max ELSE CoreOrOne
  IN  Reads(t, When(e.seen.count < wanted,
                    MovedTo("ShortCheckQueue", [e EXCEPT !.bound = wanted], Unseen)))

ShortCheckQueue(t, e) == Reads(t, When(HasWork, MovedTo("ReserveRead", e, Unseen)))

(* Taking a permit. A lost CAS is a new read.                                 *)

ReserveRead(t, e) ==
  Reads(t, IF ctl.count >= e.bound THEN <<>>
           ELSE When(ctl.state = RUNNING, MovedTo("ReserveCas", e, ctl))
                \o When(ctl.state = SHUTDOWN /\ e.why # "task",
                        MovedTo("ReserveCheckQueue", e, ctl)))

ReserveCheckQueue(t, e) == Reads(t, When(HasWork, MovedTo("ReserveCas", e, e.seen)))

ReserveCas(t, e) ==
  IF ctl # e.seen THEN ReserveRead(t, e) ELSE
  LET start == <<[Do("StartThread") EXCEPT !.why = e.why, !.rounds = e.rounds]>>
      next == IF e.why = "stay" THEN Instead(t, Step("WorkerReadWord")) ELSE Then(t, start)
  IN  /\ ctl' = [ctl EXCEPT !.count = @ + 1]
      /\ Becomes(t, [next EXCEPT !.permits = @ + 1])
      /\ UNCHANGED pool

(* Turning it into a thread.                                                  *)

\* A task that gets a thread of its own may have been given other room, which is still free.
StartThread(t, e) ==
  LET worker == Thread(Step("WorkerBegin")
                       \o When(e.why = "task", WithTask("TaskDone", Offered(t)))
                       \o Step("WorkerReadWord"), 1)
      more == When(e.rounds > 0, <<[Do("ResizeReadWord") EXCEPT !.rounds = e.rounds]>>)
      next == IF e.why = "task" THEN Instead(t, OfferOne \o Accepted(t)) ELSE Then(t, more)
  IN  /\ Lock(t)
      /\ threads' = Append([threads EXCEPT ![t] = [next EXCEPT !.permits = @ - 1]], worker)
      /\ UNCHANGED <<ctl, pool>>

StartFails(t, e) ==
  /\ pool.failures < StartFailures
  /\ pool' = [pool EXCEPT !.failures = @ + 1]
  /\ Meets(t, "failure", <<[Do("GiveBack") EXCEPT !.why = e.why]>>)

\* Others may have queued tasks and counted on this permit. If it was for the
\* queue already, there is nothing more to try.
GiveBack(t, e) ==
  LET after == [ctl EXCEPT !.count = @ - 1]
      look == IF e.why = "queue" THEN Step("AbandonReadWord")
              ELSE <<[Do("ShortReadLimits") EXCEPT !.why = "queue", !.seen = after]>>
      steps == When(~JdkRule, look) \o When(after.count = 0, OfferAll) \o Step("TerminateRead")
               \o When(e.why = "task", Step("FailedReadWord"))
  IN  /\ ctl' = after
      /\ Becomes(t, [Then(t, steps) EXCEPT !.permits = @ - 1])
      /\ UNCHANGED pool

AbandonReadWord(t) ==
  /\ Lock(t)
  /\ Reads(t, When(ctl.count = 0 /\ ctl.state < STOP,
                   <<[Do("Evict") EXCEPT !.why = "abandon", !.locked = TRUE]>>))

(* Terminating.                                                               *)

Tidying ==
  When(ctl = Word(SHUTDOWN, 0), Seeing("TerminateCheckQueue", ctl))
  \o When(ctl = Word(STOP, 0), Seeing("TidyCas", ctl))

\* What may have ended the pool may also have left it idle.
TerminateRead(t) == Reads(t, Tidying \o NotifyIdle)

TerminateCheckQueue(t, e) == Reads(t, When(pool.closed /\ ~HasWork, Seeing("TidyCas", e.seen)))

TidyCas(t, e) ==
  IF ctl # e.seen THEN Reads(t, Tidying) ELSE
  /\ ctl' = [ctl EXCEPT !.state = TIDYING]
  /\ pool' = [pool EXCEPT !.hooks = @ + 1]
  /\ Becomes(t, Then(t, Step("Terminate")))

Terminate(t) == ctl' = Word(TERMINATED, 0) /\ Becomes(t, Then(t, <<>>)) /\ UNCHANGED pool
==============================================================================
