\* SPDX-License-Identifier: MIT
--------------------------------- MODULE Room --------------------------------
(* Waiting for room. A submitter joins the waiters and then tries; whoever    *)
(* makes room then looks for a waiter. One free slot or free worker becomes a *)
(* ticket, which any waiter may take, and which obliges it to try again.      *)
(*                                                                            *)
(* Between its attempts a submitter is at one of three places:                *)
(*   RoomTry   it has joined, and has yet to try;                             *)
(*   RoomWait  it has found the pool full, and may sleep;                     *)
(*   RoomOut   it is no waiter. It joins again, or passes its turn on.        *)
(* The spec keeps no clock, so at each it may also try once more, or give up. *)
EXTENDS PoolState

Waiting(waiters) == Len(SelectSeq(waiters, LAMBDA waits : waits))
RoomWanted == Waiting(pool.room.waiters) > pool.room.tickets

SetsRoom(t, room, steps) ==
  pool' = [pool EXCEPT !.room = room] /\ Becomes(t, Then(t, steps)) /\ UNCHANGED ctl

RoomJoin(t, task) ==
  /\ pool' = [pool EXCEPT !.room.waiters[t] = TRUE, !.fate[task] = "pending"]
  /\ Becomes(t, Then(t, WithTask("RoomTry", task)))
  /\ UNCHANGED ctl

\* It has a ticket, or RoomWakeAll has put it out.
MayWake(t) == ~pool.room.waiters[t] \/ pool.room.tickets > 0

RoomWoken(t, e) ==
  /\ MayWake(t)
  /\ SetsRoom(t, [pool.room EXCEPT !.waiters[t] = FALSE,
                                   !.tickets = IF pool.room.waiters[t] THEN @ - 1 ELSE @],
              WithTask("RoomOut", e.task))

\* It leaves a ticket to the others, if there are any without.
RoomLeave(t, e) ==
  LET others == [pool.room.waiters EXCEPT ![t] = FALSE]
      left == IF pool.room.tickets > Waiting(others) THEN Waiting(others) ELSE pool.room.tickets
  IN  SetsRoom(t, [waiters |-> others, tickets |-> left],
               When(e.task # 0, WithTask("RoomOut", e.task)))

\* For one slot or one worker. With a task, this is a submitter that gives up.
RoomOffer(t, e) ==
  /\ pool' = IF e.task = 0 THEN pool ELSE [pool EXCEPT !.fate[e.task] = "refused"]
  /\ Becomes(t, Then(t, When(RoomWanted, Step("RoomTicket"))))
  /\ UNCHANGED ctl

RoomTicket(t) == SetsRoom(t, [pool.room EXCEPT !.tickets = IF RoomWanted THEN @ + 1 ELSE @], <<>>)

\* For a change that concerns every waiter, or one in particular. It goes also to those that have a
\* ticket, which a newcomer might take.
RoomOfferAll(t, e) ==
  Reads(t, When(Waiting(pool.room.waiters) > 0, Step("RoomWakeAll"))
           \o When(e.at = "WakeOrCount", Step("ResizeCountQueue")))

RoomWakeAll(t) == SetsRoom(t, EmptyRoom, <<>>)
==============================================================================
