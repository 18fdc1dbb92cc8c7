\* SPDX-License-Identifier: MIT
-------------------------------- MODULE Waits --------------------------------
(* One future, and all who follow it: continuations and other dependents,     *)
(* threads that sleep until its end, and waiters that observe it for new work.  *)
(* Any thread may make any call, any number of times. Each action is one      *)
(* atomic step of the kernel, which reports it as "Wait." and its name.       *)
EXTENDS Naturals, Sequences

CONSTANTS Threads,
          Followers,  \* how many there may be at once
          Kinds       \* of "dependent", "sleeper" and "observer"

(* over                the future has ended                                   *)
(* followers[f].place  "linked" to the future, "taken" by a thread that will  *)
(*                     call it, or "none", when another may use that number   *)
(* followers[f].saw    while it is linked: "nothing" yet, then "open" or      *)
(*                     "over"; an observer's is "stale" after a change          *)
(* .calls, .left       only for the promises: how often it has been told, and *)
(*                     whether an Unlink has said that it never will be       *)
(* threads[t]          where it is, and the follower that it has just linked  *)
VARIABLES over, followers, threads
vars == <<over, followers, threads>>

All == 1 .. Followers
At(place) == [at |-> place, follower |-> 0]
Go(t, next) == threads' = [threads EXCEPT ![t] = next]
Unused == [kind |-> "dependent", place |-> "none", saw |-> "nothing", calls |-> 0, left |-> FALSE]

Init ==
  /\ over = FALSE
  /\ followers = [f \in All |-> Unused]
  /\ threads = [t \in 1 .. Threads |-> At("Idle")]

Linked(f) == followers[f].place = "linked"
Observes(f) == Linked(f) /\ followers[f].kind = "observer"
Moved(one, place) == [one EXCEPT !.place = place, !.saw = "nothing"]
Told(one) == [Moved(one, "none") EXCEPT !.calls = @ + 1]

\* The future's mutex is held from a Link to its Look. Every other use of it is one step.
Unlocked == \A t \in 1 .. Threads : threads[t].at # "Look"

------------------------------------------------------------------------------
(* A follower links itself, and then looks.                                   *)

Link(t) ==
  /\ Unlocked
  /\ \E f \in All, kind \in Kinds :
       /\ followers[f].place = "none" /\ \A g \in 1 .. f - 1 : followers[g].place # "none"
       /\ followers' = [followers EXCEPT ![f] = [Unused EXCEPT !.kind = kind, !.place = "linked"]]
       /\ Go(t, [at |-> "Look", follower |-> f])
  /\ UNCHANGED over

Look(t) ==
  /\ followers' = [followers EXCEPT ![threads[t].follower].saw = IF over THEN "over" ELSE "open"]
  /\ Go(t, At("Idle")) /\ UNCHANGED over

\* It has been cancelled, lost its race, timed out, or seen the end for itself.
Unlink(t) ==
  /\ Unlocked
  /\ \E f \in All :
       /\ Linked(f)
       /\ followers' = [followers EXCEPT ![f] = [Moved(@, "none") EXCEPT !.left = TRUE]]
  /\ UNCHANGED <<over, threads>>

\* A dependent that came after the end is called by whoever attached it.
TakeOwn(t) ==
  /\ \E f \in All :
       /\ followers[f].saw = "over" /\ followers[f].kind = "dependent"
       /\ followers' = [followers EXCEPT ![f] = Moved(@, "taken")]
  /\ UNCHANGED <<over, threads>>

Call(t) ==
  /\ \E f \in All : followers[f].place = "taken" /\ followers' = [followers EXCEPT ![f] = Told(@)]
  /\ UNCHANGED <<over, threads>>

------------------------------------------------------------------------------
(* Whoever ends or changes the future then looks for followers.               *)

Take(Chosen(_)) ==
  followers' = [f \in All |-> IF ~Chosen(f) THEN followers[f]
                              ELSE IF followers[f].kind = "sleeper" THEN Told(followers[f])
                              ELSE Moved(followers[f], "taken")]

Publish(t) == ~over /\ over' = TRUE /\ Go(t, At("ReadFollowers")) /\ UNCHANGED followers

ReadFollowers(t) ==
  Go(t, At(IF \E f \in All : Linked(f) THEN "TakeAll" ELSE "Idle")) /\ UNCHANGED <<over, followers>>

TakeAll(t) == Unlocked /\ Take(Linked) /\ Go(t, At("Idle")) /\ UNCHANGED over

\* It has gained an input, or work that a waiter could run.
Change(t) ==
  /\ "observer" \in Kinds
  /\ followers' = [f \in All |-> IF Observes(f) /\ followers[f].saw = "open"
                                   THEN [followers[f] EXCEPT !.saw = "stale"] ELSE followers[f]]
  /\ Go(t, At("ReadObservers")) /\ UNCHANGED over

ReadObservers(t) ==
  /\ Go(t, At(IF \E f \in All : Observes(f) THEN "TakeObservers" ELSE "Idle"))
  /\ UNCHANGED <<over, followers>>

TakeObservers(t) == Unlocked /\ Take(Observes) /\ Go(t, At("Idle")) /\ UNCHANGED over

------------------------------------------------------------------------------

Calls == {"Link", "Unlink", "TakeOwn", "Call", "Publish", "Change"}
Actions == Calls \cup {"Look", "ReadFollowers", "TakeAll", "ReadObservers", "TakeObservers"}

Does(t, action) ==
  /\ action \in IF threads[t].at = "Idle" THEN Calls ELSE {threads[t].at}
  /\ CASE action = "Link"          -> Link(t)
       [] action = "Look"          -> Look(t)
       [] action = "Unlink"        -> Unlink(t)
       [] action = "TakeOwn"       -> TakeOwn(t)
       [] action = "Call"          -> Call(t)
       [] action = "Publish"       -> Publish(t)
       [] action = "ReadFollowers" -> ReadFollowers(t)
       [] action = "TakeAll"       -> TakeAll(t)
       [] action = "Change"        -> Change(t)
       [] action = "ReadObservers"  -> ReadObservers(t)
       [] action = "TakeObservers"  -> TakeObservers(t)

Next == \E t \in 1 .. Threads : \E action \in Actions : Does(t, action)
Spec == Init /\ [][Next]_vars

------------------------------------------------------------------------------
(* The promises.                                                              *)

\* Nothing more happens unless a new call is made. One that saw the end goes on by itself.
AtRest ==
  /\ \A t \in 1 .. Threads : threads[t].at = "Idle"
  /\ \A f \in All : followers[f].place # "taken" /\ followers[f].saw # "over"

IsDependent(f) == followers[f].kind = "dependent"

\* ToldOnce
AtMostOnce == \A f \in All : followers[f].calls <= 1
NotAfterUnlink == \A f \in All : followers[f].left => followers[f].calls = 0
NotBeforeTheEnd == \A f \in All : (IsDependent(f) /\ followers[f].calls > 0) => over
AllAreTold == (AtRest /\ over) => \A f \in All : IsDependent(f) => ~Linked(f)

\* WaitEnds
NoWaiterSleeps == (AtRest /\ over) => \A f \in All : Linked(f) => IsDependent(f)
NoWorkIsMissed == AtRest => \A f \in All : followers[f].saw # "stale"
==============================================================================
