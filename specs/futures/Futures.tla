\* SPDX-License-Identifier: MIT
------------------------------- MODULE Futures -------------------------------
(* One future, and all who race for its phase word. Any thread may make any   *)
(* call, any number of times. Each action is one atomic step of the kernel,   *)
(* which reports it as "Future." and its name. Waits.tla has who is told.     *)
EXTENDS Naturals, Sequences

CONSTANTS Threads,
          Periodic,  \* the task runs again and again
          Composed,  \* it has no task: a promise, or a future made of others
          Calls      \* the first action of each call that may be made

(* future.result     the end that the winner has written down                 *)
(* future.entry      the Task that stands for it: "pooled" in a queue or on   *)
(*                   its way to a worker, "outside" with the user, "spent"    *)
(*                   once its holder has tried to win it, and then "gone".    *)
(*                   A composed one is "promised", "claimed" and "gone".      *)
(* future.runs, .cancelled   only for the promises: bodies run since it was   *)
(*                   last queued, and whether a cancel() has returned true    *)
(* threads[t]        where it is, the phase that it works with, and whether   *)
(*                   it is in cancel()                                        *)
VARIABLES future, threads
vars == <<future, threads>>

Idle == [at |-> "Idle", seen |-> "queued", cancels |-> FALSE]
At(place) == [Idle EXCEPT !.at = place]
With(place, phase) == [Idle EXCEPT !.at = place, !.seen = phase]
Go(t, next) == threads' = [threads EXCEPT ![t] = next]

Init ==
  /\ future = [phase |-> IF Composed THEN "disowned" ELSE "queued", result |-> "running",
               entry |-> IF Composed THEN "promised" ELSE "pooled",
               runs |-> 0, cancelled |-> FALSE]
  /\ threads = [t \in 1 .. Threads |-> Idle]

Unrun == future.phase \in {"queued", "disowned"}
Running == future.phase \in {"running", "running_outside"}
Settled == future.phase \in {"done", "cancelled"}
Cas(from, to) == IF future.phase = from THEN to ELSE future.phase

------------------------------------------------------------------------------
(* Running it: a worker, a waiter on a worker, or whoever was handed it back. *)

Win(t, from, to, entry) ==
  /\ future' = [future EXCEPT !.phase = Cas(from, to), !.entry = entry]
  /\ Go(t, IF future.phase = from THEN With("RunBody", to) ELSE Idle)

BeginCas(t) == future.entry = "pooled" /\ Win(t, "queued", "running", "spent")
BeginEarlyCas(t) == ~Periodic /\ Win(t, "queued", "running", future.entry)
OutsideCas(t) == future.entry = "outside" /\ Win(t, "disowned", "running_outside", "spent")

DisownCas(t) ==
  /\ future.entry \in {"pooled", "outside"}
  /\ future' = [future EXCEPT !.phase = Cas("queued", "disowned"), !.entry = "outside"]
  /\ UNCHANGED threads

RunBody(t, me) ==
  /\ future' = [future EXCEPT !.runs = @ + 1]
  /\ Go(t, IF Periodic THEN With("RunEnded", me.seen) ELSE With("WriteEnding", "done"))

\* The next run has an entry of its own, and the worker still has the last one.
RearmCas(t, me) ==
  /\ me.seen = "running"
  /\ IF future.phase = "running"
       THEN /\ future' = [future EXCEPT !.phase = "queued", !.entry = "pooled", !.runs = 0]
            /\ Go(t, At("ReleaseLast"))
       ELSE Go(t, With("EndSeriesCas", "running")) /\ UNCHANGED future

EndSeriesCas(t, me) ==
  /\ future' = [future EXCEPT !.phase = Cas(me.seen, "settling")]
  /\ Go(t, IF future.phase = me.seen THEN At("WriteEither") ELSE With("WriteEnding", "cancelled"))

ClaimCas(t) ==
  /\ future' = IF future.phase = "disowned"
                 THEN [future EXCEPT !.phase = "running_outside", !.entry = "claimed"] ELSE future
  /\ UNCHANGED threads

------------------------------------------------------------------------------
(* Keeping it from running.                                                   *)

CancelNext ==
  IF Unrun THEN With("CancelCas", future.phase)
  ELSE IF Running /\ Periodic THEN With("LastRunCas", future.phase)
  ELSE At(IF Running /\ Composed THEN "SayEither" ELSE "SayFalse")

CancelRead(t) == Go(t, CancelNext) /\ UNCHANGED future

CancelCas(t, me) ==
  /\ future' = [future EXCEPT !.phase = Cas(me.seen, "settling")]
  /\ Go(t, IF future.phase = me.seen
             THEN [With("WriteEnding", "cancelled") EXCEPT !.cancels = TRUE] ELSE CancelNext)

LastRunCas(t, me) ==
  /\ future' = [future EXCEPT !.phase = Cas(me.seen, "last_run")]
  /\ Go(t, IF future.phase = me.seen THEN At("SayTrue") ELSE CancelNext)

\* A composed future that stands for another gives that one's answer.
CancelReturns(t, me) ==
  future' = [future EXCEPT !.cancelled = @ \/ me.at = "SayTrue"] /\ Go(t, Idle)

DropNext == IF Unrun THEN With("DropCas", future.phase) ELSE Idle

DropRead(t) ==
  /\ Composed \/ future.entry # "gone"
  /\ future' = [future EXCEPT !.entry = IF Composed THEN @ ELSE "spent"]
  /\ Go(t, DropNext)

DropCas(t, me) ==
  /\ future' = [future EXCEPT !.phase = Cas(me.seen, "settling")]
  /\ Go(t, IF future.phase = me.seen THEN With("WriteEnding", "cancelled") ELSE DropNext)

\* The delay queue lets go of an entry as soon as somebody else has won its task.
ReleaseEntry(t, me) ==
  IF me.at = "ReleaseLast" THEN Go(t, Idle) /\ UNCHANGED future
  ELSE /\ future.entry = "spent" \/ (future.entry = "pooled" /\ ~Unrun)
       /\ future' = [future EXCEPT !.entry = "gone"] /\ UNCHANGED threads

------------------------------------------------------------------------------
(* The end. Any thread may end a composed future that has been claimed.       *)

WriteEnding(t, me) ==
  /\ me.at = "Idle" => future.entry = "claimed"
  /\ \E end \in IF me.at = "WriteEnding" THEN {me.seen} ELSE {"done", "cancelled"} :
       /\ future' = [future EXCEPT !.result = end, !.entry = IF me.at = "Idle" THEN "gone" ELSE @]
       /\ Go(t, [me EXCEPT !.at = "Publish", !.seen = end])

Publish(t, me) ==
  /\ future' = [future EXCEPT !.phase = me.seen]
  /\ Go(t, At(IF me.cancels THEN "SayTrue" ELSE "Idle"))

------------------------------------------------------------------------------

Choices(at) ==
  CASE at = "Idle"                                 -> Calls
    [] at = "RunEnded"                             -> {"RearmCas", "EndSeriesCas"}
    [] at = "ReleaseLast"                          -> {"ReleaseEntry"}
    [] at = "WriteEither"                          -> {"WriteEnding"}
    [] at \in {"SayTrue", "SayFalse", "SayEither"} -> {"CancelReturns"}
    [] OTHER                                       -> {at}

Actions ==
  {"BeginCas", "BeginEarlyCas", "OutsideCas", "DisownCas", "RunBody", "RearmCas", "EndSeriesCas",
   "ClaimCas", "CancelRead", "CancelCas", "LastRunCas", "CancelReturns", "DropRead", "DropCas",
   "ReleaseEntry", "WriteEnding", "Publish"}

Does(t, action) ==
  /\ action \in Choices(threads[t].at)
  /\ \E me \in {threads[t]} :
       CASE action = "BeginCas"      -> BeginCas(t)
         [] action = "BeginEarlyCas" -> BeginEarlyCas(t)
         [] action = "OutsideCas"    -> OutsideCas(t)
         [] action = "DisownCas"     -> DisownCas(t)
         [] action = "RunBody"       -> RunBody(t, me)
         [] action = "RearmCas"      -> RearmCas(t, me)
         [] action = "EndSeriesCas"  -> EndSeriesCas(t, me)
         [] action = "ClaimCas"      -> Composed /\ ClaimCas(t)
         [] action = "CancelRead"    -> CancelRead(t)
         [] action = "CancelCas"     -> CancelCas(t, me)
         [] action = "LastRunCas"    -> LastRunCas(t, me)
         [] action = "CancelReturns" -> CancelReturns(t, me)
         [] action = "DropRead"      -> DropRead(t)
         [] action = "DropCas"       -> DropCas(t, me)
         [] action = "ReleaseEntry"  -> ReleaseEntry(t, me)
         [] action = "WriteEnding"   -> WriteEnding(t, me)
         [] action = "Publish"       -> Publish(t, me)

Next == \E t \in 1 .. Threads : \E action \in Actions : Does(t, action)
Spec == Init /\ [][Next]_vars

------------------------------------------------------------------------------
(* The promises.                                                              *)

\* Nothing more happens unless a new call is made.
AtRest == \A t \in 1 .. Threads : threads[t].at = "Idle"

\* FuturesResolve
GoneIsSettled == (AtRest /\ future.entry = "gone") => Settled

\* RunsOnce. A run starts at the CAS that wins it, so none starts from these phases.
OneRun == future.runs <= 1
CancelHolds ==
  future.cancelled => IF Periodic THEN future.phase \in {"last_run", "cancelled"}
                                  ELSE future.phase = "cancelled" /\ future.runs = 0

\* HasCause. Only cancel(), or the destruction of its task, ends a future that has not begun.
DoneIsRun == (Settled /\ ~Periodic /\ ~Composed) => (future.phase = "done" <=> future.runs = 1)
EndedByCall ==
  [][(Unrun /\ future'.phase \in {"settling", "done", "cancelled"}) =>
       \E t \in 1 .. Threads :
         threads[t].at \in {"CancelCas", "DropCas"} /\ threads'[t].at # threads[t].at]_vars

\* EndIsFinal
Published == Settled => future.result = future.phase
EndStays == [][Settled => future'.phase = future.phase]_vars
==============================================================================
