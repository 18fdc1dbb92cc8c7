\* SPDX-License-Identifier: MIT
-------------------------- MODULE FuturesInvariant --------------------------
(* The inductive invariant of Futures, which prove_module.py reads after it.  *)

\* A configuration with fewer calls has fewer steps.
Calls == {"BeginCas", "BeginEarlyCas", "OutsideCas", "DisownCas", "ClaimCas", "CancelRead",
          "DropRead", "ReleaseEntry", "WriteEnding"}

Assumed == ~(Periodic /\ Composed)

All == 1 .. Threads
Held == Running \/ future.phase \in {"last_run", "settling"}
InRun(me) == me.at \in {"RunBody", "RunEnded", "EndSeriesCas"}
Ending(me) == me.at \in {"WriteEnding", "Publish"}
Owns(me) == InRun(me) \/ Ending(me) \/ me.at = "WriteEither"
OneShot == ~Periodic /\ ~Composed

Stopped == IF Periodic THEN future.phase \in {"last_run", "cancelled"}
                       ELSE future.phase = "cancelled" /\ future.runs = 0

Right(me) ==
  /\ Owns(me) \/ me.at \in {"Idle", "ReleaseLast", "CancelCas", "LastRunCas", "DropCas", "SayTrue",
                            "SayFalse", "SayEither"}
  /\ Owns(me) => (Held /\ future.entry # "claimed")
  /\ me.at \in {"CancelCas", "DropCas"} => me.seen \in {"queued", "disowned"}
  /\ me.at \in {"LastRunCas", "RunEnded", "EndSeriesCas", "WriteEither"} => Periodic
  /\ (InRun(me) \/ me.at = "LastRunCas") => me.seen \in {"running", "running_outside"}
  /\ InRun(me) => (~Composed /\ future.phase \in {me.seen, "last_run"})
  /\ me.at = "RunBody" => future.runs = 0
  /\ me.at = "WriteEither" => future.phase = "settling"
  /\ Ending(me) => /\ me.seen \in {"done", "cancelled"} /\ ~(Periodic /\ Running)
                   /\ (me.cancels \/ future.phase = "last_run") => me.seen = "cancelled"
                   /\ OneShot => (me.seen = "done" <=> future.runs = 1)
  /\ me.cancels => Ending(me)
  /\ me.at = "Publish" => future.result = me.seen
  /\ me.at = "SayTrue" => Stopped

\* Between its start and its end a future has exactly one owner, who will end it.
Inv ==
  /\ Unrun \/ Held \/ Settled
  /\ future.runs \in 0 .. 1
  /\ (Unrun \/ Composed) => future.runs = 0
  /\ future.phase = "last_run" => Periodic
  /\ IF Composed THEN /\ future.entry \in {"promised", "claimed", "gone"}
                      /\ future.phase # "queued"
                      /\ Unrun => future.entry = "promised"
                 ELSE future.entry \in {"pooled", "outside", "spent", "gone"}
  /\ future.entry = "claimed" => future.phase = "running_outside"
  /\ \A t \in All : Right(threads[t])
  /\ \A t \in All, u \in All : (Owns(threads[t]) /\ Owns(threads[u])) => t = u
  /\ (Held /\ future.entry # "claimed") => \E t \in All : Owns(threads[t])
  /\ future.phase = "disowned" => future.entry # "pooled"
  /\ future.phase = "queued" => future.entry # "outside"
  /\ (Unrun /\ future.entry \in {"spent", "gone"}) => \E t \in All : threads[t].at = "DropCas"
  /\ future.cancelled => Stopped
  /\ Published /\ DoneIsRun
==============================================================================
