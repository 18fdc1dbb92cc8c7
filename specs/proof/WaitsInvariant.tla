\* SPDX-License-Identifier: MIT
--------------------------- MODULE WaitsInvariant ---------------------------
(* The inductive invariant of Waits, which prove_module.py reads after it.    *)

\* A configuration with fewer kinds has fewer steps.
Kinds == {"dependent", "sleeper", "observer"}

Assumed == TRUE

Someone(places) == \E t \in 1 .. Threads : threads[t].at \in places

RightFollower(one) ==
  /\ one.kind \in Kinds /\ one.place \in {"none", "linked", "taken"}
  /\ one.saw \in {"nothing", "open", "over", "stale"}
  /\ one.calls \in 0 .. 1
  /\ one.place # "none" => (one.calls = 0 /\ ~one.left)
  /\ one.left => one.calls = 0
  /\ one.saw # "nothing" => one.place = "linked"
  /\ one.saw = "over" => over
  /\ one.saw = "stale" => one.kind = "observer"
  /\ (one.kind = "dependent" /\ (one.place = "taken" \/ one.calls = 1)) => over

Unseeing(f) == Linked(f) /\ followers[f].saw = "nothing"

RightThread(me) ==
  /\ me.at \in {"Idle", "Look", "ReadFollowers", "TakeAll", "ReadObservers", "TakeObservers"}
  /\ me.at \in {"ReadFollowers", "TakeAll"} => over
  /\ me.at = "Look" => (me.follower \in All /\ Unseeing(me.follower))

\* Whoever is linked has yet to look, or has seen the end, or will be told by a thread on its way.
Inv ==
  /\ \A f \in All : RightFollower(followers[f])
  /\ \A t \in 1 .. Threads : RightThread(threads[t])
  /\ \A t \in 1 .. Threads, u \in 1 .. Threads :
       (threads[t].at = "Look" /\ threads[u].at = "Look") => t = u
  /\ (\E f \in All : Unseeing(f)) => Someone({"Look"})
  /\ \A f \in All, t \in 1 .. Threads :
       (Unseeing(f) /\ threads[t].at = "Look") => threads[t].follower = f
  /\ (over /\ \E f \in All : followers[f].saw \in {"open", "stale"})
       => Someone({"ReadFollowers", "TakeAll"})
  /\ (\E f \in All : followers[f].saw = "stale") => Someone({"ReadObservers", "TakeObservers"})
==============================================================================
