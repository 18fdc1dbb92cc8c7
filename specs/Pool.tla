\* SPDX-License-Identifier: MIT
-------------------------------- MODULE Pool ---------------------------------
(* The pool protocol and its promises. Each action is one atomic step of the  *)
(* kernel, under the name that the kernel gives it in Sync::step.             *)
EXTENDS Admission, Permits, Worker, Control, Room, Idle

CONSTANT MostWorkers  \* TLC needs a constant set of threads to be fair to

Script(calls) ==
  SelectSeq(<<"prestart", "resize", "toggle_core_timeout", "discard_oldest", "offer_room",
              "wake_room", "wait_idle", "shutdown", "shutdown_now", "await">>,
            LAMBDA call : call \in calls)

OwnerScript == Script(OwnerCalls) \o <<"none">>
RivalScript == Script(RivalCalls) \o <<"none">>

NextCall(t) ==
  IF t <= Submitters THEN IF threads[t].calls = TasksEach THEN "none"
                          ELSE IF t <= Blockers /\ threads[t].calls = TasksEach - 1 THEN "block"
                          ELSE "submit"
  ELSE IF t > Clients THEN "none"
  ELSE (IF t = Clients THEN RivalScript ELSE OwnerScript)[threads[t].calls + 1]

Begins == [submit |-> {"AdmitReadWord"}, prestart |-> {"PrestartReadLimits"},
           resize |-> {"SetLimits"}, toggle_core_timeout |-> {"SetLimits"},
           discard_oldest |-> {"Evict"}, shutdown |-> {"ShutdownRead"},
           shutdown_now |-> {"StopRead"}, await |-> {"AwaitReturns"}, block |-> {"RoomJoin"},
           offer_room |-> {"RoomOffer"}, wake_room |-> {"RoomOfferAll"},
           wait_idle |-> {"Subscribe"}, none |-> {}]

TaskToSubmit(t, e) == IF e.task # 0 THEN e.task ELSE (t - 1) * TasksEach + threads[t].calls + 1

\* What a thread may try next. Most places allow one action, and are named after it.
Choices(t) ==
  LET at == Now(t).at IN
  CASE at = "Nothing"      -> Begins[NextCall(t)]
    [] at = "SearchOrRest" -> {"RestReadWord",
                               IF threads[t].searching THEN "WorkerReadWord" ELSE "StartSearch"}
    [] at = "Sleep"        -> {"Woken"}
    [] at = "TimedSleep"   -> {"TimeOut"}
    [] at = "WakeOne"      -> {"WakeOne", "WakeNobody"}
    [] at = "ClaimSleeper" -> {"ClaimSleeper", "ClaimNobody"}
    [] at = "StartThread"  -> {"StartThread", "StartFails"}
    [] at = "WakeOrCount"  -> {"WakeAll", IF MayBlock THEN "RoomOfferAll" ELSE "ResizeCountQueue"}
    [] at = "RoomTry"      -> {"AdmitReadWord", "RoomLeave"}
    [] at = "RoomWait"     -> {"RoomWoken", "AdmitReadWord", "RoomLeave"}
    [] at = "RoomOut"      -> {"RoomJoin", "AdmitReadWord", "RoomOffer"}
    [] at = "IdleWait"     -> {"Notified", "IdleCheckQueue"}
    [] at = "IdleAgain"    -> {"Subscribe", "IdleCheckQueue"}
    [] OTHER               -> {at}

Actions ==
  {"WorkerReadWord", "WorkerReadLimits", "Poll", "TaskDone", "StartSearch", "StopSearch",
   "RelayCheckQueue", "WakeOne", "WakeNobody", "RestReadWord", "RestCheckQueue", "RetireCas",
   "Park", "ParkCheckQueue", "Unpark", "Woken", "TimeOut", "WorkerBegin", "WorkerEnd",
   "ShortReadLimits", "ShortCheckQueue", "ReserveRead", "ReserveCheckQueue", "ReserveCas",
   "StartThread", "StartFails", "GiveBack", "AbandonReadWord", "TerminateRead",
   "TerminateCheckQueue", "TidyCas", "Terminate", "AdmitReadLimits", "AdmitCheckQueue",
   "AdmitReadIdle", "ClaimSleeper", "ClaimNobody", "Offer", "SubmitReadIdle", "SubmitReadWord",
   "FailedReadWord", "RefuseReadWord", "Refuse", "AdvanceCas", "CloseQueue", "WakeAll", "Evict",
   "ResizeCountQueue", "ResizeReadWord", "AdmitReadWord", "PrestartReadLimits", "SetLimits",
   "ShutdownRead", "StopRead", "AwaitReturns"}
  \cup (IF MayBlock THEN {"RoomJoin", "RoomWoken", "RoomLeave", "RoomOffer", "RoomTicket",
                          "RoomOfferAll", "RoomWakeAll"} ELSE {})
  \cup (IF WaitsIdle THEN {"Subscribe", "IdleCheckQueue", "IdleReadWord", "Notified", "Notify",
                           "NotifyAll"} ELSE {})

\* (\E in place of LET: TLC then evaluates it once.)
Take(t, action) ==
  \E e \in {Now(t)} :
    CASE action = "WorkerReadWord"      -> WorkerReadWord(t)
      [] action = "WorkerReadLimits"    -> WorkerReadLimits(t, e)
      [] action = "Poll"                -> Poll(t, e)
      [] action = "TaskDone"            -> TaskDone(t, e)
      [] action = "StartSearch"         -> StartSearch(t)
      [] action = "StopSearch"          -> StopSearch(t)
      [] action = "RelayCheckQueue"     -> RelayCheckQueue(t)
      [] action = "WakeOne"             -> WakeOne(t)
      [] action = "WakeNobody"          -> WakeNobody(t)
      [] action = "RestReadWord"        -> RestReadWord(t)
      [] action = "RestCheckQueue"      -> RestCheckQueue(t, e)
      [] action = "RetireCas"           -> RetireCas(t, e)
      [] action = "Park"                -> Park(t, e)
      [] action = "ParkCheckQueue"      -> ParkCheckQueue(t, e)
      [] action = "Unpark"              -> Unpark(t)
      [] action = "Woken"               -> Woken(t)
      [] action = "TimeOut"             -> TimeOut(t)
      [] action = "WorkerBegin"         -> WorkerBegin(t)
      [] action = "WorkerEnd"           -> WorkerEnd(t)

      [] action = "ShortReadLimits"     -> ShortReadLimits(t, e)
      [] action = "ShortCheckQueue"     -> ShortCheckQueue(t, e)
      [] action = "ReserveRead"         -> ReserveRead(t, e)
      [] action = "ReserveCheckQueue"   -> ReserveCheckQueue(t, e)
      [] action = "ReserveCas"          -> ReserveCas(t, e)
      [] action = "StartThread"         -> StartThread(t, e)
      [] action = "StartFails"          -> StartFails(t, e)
      [] action = "GiveBack"            -> GiveBack(t, e)
      [] action = "AbandonReadWord"     -> AbandonReadWord(t)
      [] action = "TerminateRead"       -> TerminateRead(t)
      [] action = "TerminateCheckQueue" -> TerminateCheckQueue(t, e)
      [] action = "TidyCas"             -> TidyCas(t, e)
      [] action = "Terminate"           -> Terminate(t)

      [] action = "AdmitReadLimits"     -> AdmitReadLimits(t, e)
      [] action = "AdmitCheckQueue"     -> AdmitCheckQueue(t, e)
      [] action = "AdmitReadIdle"       -> AdmitReadIdle(t)
      [] action = "ClaimSleeper"        -> ClaimSleeper(t)
      [] action = "ClaimNobody"         -> ClaimNobody(t)
      [] action = "Offer"               -> Offer(t, e)
      [] action = "SubmitReadIdle"      -> SubmitReadIdle(t)
      [] action = "SubmitReadWord"      -> SubmitReadWord(t)
      [] action = "FailedReadWord"      -> FailedReadWord(t)
      [] action = "RefuseReadWord"      -> RefuseReadWord(t)
      [] action = "Refuse"              -> Refuse(t, e)

      [] action = "AdvanceCas"          -> AdvanceCas(t, e)
      [] action = "CloseQueue"          -> CloseQueue(t)
      [] action = "WakeAll"             ->
           WakeAll(t, When(e.at = "WakeOrCount", AfterResize))
      [] action = "Evict"               -> Evict(t, e)
      [] action = "ResizeCountQueue"    -> ResizeCountQueue(t)
      [] action = "ResizeReadWord"      -> ResizeReadWord(t, e)

      [] action = "AdmitReadWord"       -> AdmitReadWord(t, e, TaskToSubmit(t, e))
      [] action = "PrestartReadLimits"  -> PrestartReadLimits(t)
      [] action = "SetLimits"           ->
           IF NextCall(t) = "resize" THEN SetLimits(t, NewCore, NewMax, pool.coreTimeout)
                                     ELSE SetLimits(t, pool.core, pool.max, ~pool.coreTimeout)
      [] action = "ShutdownRead"        -> ShutdownRead(t)
      [] action = "StopRead"            -> StopRead(t)
      [] action = "AwaitReturns"        -> AwaitReturns(t)

      [] action = "RoomJoin"            -> RoomJoin(t, TaskToSubmit(t, e))
      [] action = "RoomWoken"           -> RoomWoken(t, e)
      [] action = "RoomLeave"           -> RoomLeave(t, e)
      [] action = "RoomOffer"           -> RoomOffer(t, e)
      [] action = "RoomTicket"          -> RoomTicket(t)
      [] action = "RoomOfferAll"        -> RoomOfferAll(t, e)
      [] action = "RoomWakeAll"         -> RoomWakeAll(t)

      [] action = "Subscribe"           -> Subscribe(t)
      [] action = "IdleCheckQueue"      -> IdleCheckQueue(t, e)
      [] action = "IdleReadWord"        -> IdleReadWord(t, e)
      [] action = "Notified"            -> Notified(t)
      [] action = "Notify"              -> Notify(t)
      [] action = "NotifyAll"           -> NotifyAll(t)

Does(t, action) == t <= Len(threads) /\ action \in Choices(t) /\ Take(t, action)

\* Any thread does any action. The first line has constant sets, so that TLC labels each edge of its
\* graph with the thread and the action. The second is empty while FairToAll holds.
Next == \/ \E t \in 1 .. Clients + MostWorkers : \E action \in Actions : Does(t, action)
        \/ \E t \in Clients + MostWorkers + 1 .. Len(threads), action \in Actions : Does(t, action)

AsleepForRoom(t) == Now(t).at = "RoomWait" /\ ~MayWake(t)
AsleepForIdle(t) == Now(t).at = "IdleWait" /\ pool.idle.waiters[t]

\* A thread goes on with what it has begun.
Proceed(t) ==
  /\ t <= Len(threads) /\ Plan(t) # <<>> /\ ~AsleepForRoom(t) /\ ~AsleepForIdle(t)
  /\ \E action \in Choices(t) \ {"TimeOut"} : Take(t, action)

(* Fairness: a thread that can go on does, and tasks return. No keep-alive or *)
(* deadline need ever pass and no further call need ever be made, so none of  *)
(* them can be what rescues a task.                                           *)
Spec == Init /\ [][Next]_vars /\ \A t \in 1 .. Clients + MostWorkers : WF_vars(Proceed(t))

FairToAll == Len(threads) <= Clients + MostWorkers

------------------------------------------------------------------------------
(* The promises of the word, of order and of joining.                         *)

L == INSTANCE Lifecycle WITH state <- ctl.state, count <- ctl.count,
                             backlog <- HasWork, hooks <- pool.hooks

RefinesLifecycle == L!Spec
StateRises == L!StateRises
HookOnce == L!HookOnce

RECURSIVE Held(_)
Held(n) == IF n = 0 THEN 0 ELSE threads[n].permits + Held(n - 1)

CountExact == ctl.count \in Nat /\ ctl.count = Held(Len(threads))

WithinMax ==
  [][\A t \in DOMAIN threads :
       /\ threads'[t].permits > threads[t].permits => ctl.count < Now(t).bound
       /\ (threads'[t].permits < threads[t].permits /\ Now(t).at = "RetireCas"
             /\ ctl.state = RUNNING) => (pool.coreTimeout \/ ctl.count > pool.core)]_ctl

RECURSIVE Planned(_)
Planned(n) == IF n = 0 THEN <<>> ELSE Plan(n) \o Planned(n - 1)
AllPlanned == Planned(Len(threads))

\* With one worker for good, a task starts only when its submitter's earlier ones are settled.
InOrder ==
  (Max = 1 /\ "resize" \notin OwnerCalls \cup RivalCalls) =>
    \A e \in Range(AllPlanned) : e.at = "TaskDone" =>
      \A k \in 1 .. e.task - 1 :
        (k - 1) \div TasksEach = (e.task - 1) \div TasksEach => pool.fate[k] # "pending"

Joined == pool.awaited => WorkersEnded

------------------------------------------------------------------------------
(* The promises that are proved for any number of threads. The proof reads    *)
(* them from here. These are their terms, which it has in words of its own.   *)

State == ctl.state
FateOf(k) == pool.fate[k]
Places(k) == Len(SelectSeq(pool.queue, LAMBDA task : task = k))
               + Len(SelectSeq(AllPlanned, LAMBDA e : e.task = k))
HasSleeper == pool.sleepers # <<>>
IsHandingBack == \E e \in Range(AllPlanned) : e.at = "Evict" /\ e.why = "stop"
WaitsForRoom(k) == \E t \in 1 .. Clients : Now(t).at = "RoomWait" /\ Now(t).task = k

\* Nothing more happens unless a task returns, a time-out passes or a new call is made.
AtRest ==
  \A t \in DOMAIN threads :
    \/ Now(t).at \in {"Nothing", "TaskDone", "TimedSleep"}
    \/ Now(t).at = "Sleep" /\ t \in Range(pool.sleepers)
    \/ AsleepForRoom(t) \/ AsleepForIdle(t)

Movers == {t \in DOMAIN threads : threads'[t] # threads[t]}
Met(t) == threads[t].met
Runs(t, k) == Now(t).at = "TaskDone" /\ Now(t).task = k
Submits(t, k) == Now(t).at = "Refuse" /\ Now(t).task = k
StopsWaiting(t, k) == Now(t).at = "RoomOut" /\ Now(t).task = k
CallsDiscard(t) == Plan(t) = <<>> /\ NextCall(t) = "discard_oldest"

\* A pending task is in exactly one place, and any other in none.
OneFate == \A k \in Tasks : Places(k) = IF FateOf(k) = "pending" THEN 1 ELSE 0

\* A task is born once and settled once, and whoever gives it a fate other than "ran" has a cause.
MayEnd(t, k, fate) ==
  CASE fate = "ran"       -> Runs(t, k)
    [] fate = "refused"   -> \/ Submits(t, k) /\ (State # RUNNING \/ Met(t) # "nothing")
                             \/ StopsWaiting(t, k)
    [] fate = "discarded" -> CallsDiscard(t)
    [] fate = "cancelled" -> Met(t) = "failure"
    [] OTHER              -> FALSE

HasCause ==
  [][\A k \in Tasks :
       \/ FateOf(k)' = FateOf(k)
       \/ FateOf(k) = "unborn" /\ FateOf(k)' = "pending"
       \/ FateOf(k) = "pending" /\ FateOf(k)' = "handed_back" /\ State >= STOP
       \/ FateOf(k) = "pending" /\ \E t \in Movers : MayEnd(t, k, FateOf(k)')]_vars

Drains == State >= TIDYING => (~HasBusyWorker /\ (HasWork => IsHandingBack))

\* These hold even if tasks block for ever.
NoStranding == (HasWork /\ AtRest) => (HasBusyWorker /\ ~HasSleeper)
TerminatesAtRest == (State # RUNNING /\ AtRest /\ ~HasBusyWorker) => State = TERMINATED

\* With HasCause: an accepted task that nobody takes away has run by the time that all is quiet.
AllAreSettled ==
  (AtRest /\ ~HasBusyWorker) => \A k \in Tasks : FateOf(k) # "pending" \/ WaitsForRoom(k)

------------------------------------------------------------------------------
(* The other promises.                                                        *)

\* What a thread has met, it has truly met. A failed start cancels nothing while a worker is left.
CausesAreReal ==
  [][/\ \A t \in DOMAIN threads : threads'[t].met # Met(t) =>
          /\ threads'[t].met = "full" => Len(pool.queue) >= Capacity
          /\ threads'[t].met = "failure" => pool'.failures > pool.failures
     /\ (\E k \in Tasks : FateOf(k) = "pending" /\ FateOf(k)' = "cancelled") =>
          \A w \in Clients + 1 .. Len(threads) : threads[w].permits = 0]_vars

WithinCapacity == Len(pool.queue) <= Capacity

\* An idle pool has no more than max workers, and no more than core sleep without a time-out.
Shrinks ==
  (AtRest /\ ~HasBusyWorker) =>
    /\ ctl.count <= pool.max
    /\ Timeouts => Len(SelectSeq(pool.sleepers, LAMBDA w : Now(w).at = "Sleep"))
                     <= IF pool.coreTimeout THEN 0 ELSE pool.core

\* Up to max, a worker of a running pool leaves just when it is spare and its keep-alive has passed.
KeepsAlive ==
  [][\A t \in DOMAIN threads :
       /\ (Now(t).at = "TimedSleep" /\ Now(t)'.at = "WorkerReadWord") => threads'[t].timedOut
       /\ (Now(t).at # Now(t)'.at /\ Now(t)'.at \in {"Park", "RetireCas"}
             /\ State = RUNNING /\ ctl.count <= pool.max) =>
            (Now(t)'.at = "RetireCas" <=>
               threads[t].timedOut /\ (pool.coreTimeout \/ ctl.count > pool.core))]_vars

\* Whoever is listed as waiting for room does.
NoGhostWaits == AtRest => \A t \in 1 .. Clients : pool.room.waiters[t] => Now(t).at = "RoomWait"

\* wait_idle returns true only if, during its last look, no task was queued or running.
IdleIsTrue == ~pool.idle.misled

GrowsFirst ==
  (HasWork /\ ctl.state = RUNNING /\ pool.failures = 0 /\ AtRest)
    => ctl.count >= IF ThreadsFirst THEN pool.max ELSE pool.core

\* Nobody sleeps for room in a pool that has some, or that is shut down. After a failed start a pool
\* may stay below max, but never with no worker.
FindsRoom ==
  (MayBlock /\ (\E t \in 1 .. Clients : AsleepForRoom(t)) /\ AtRest) =>
    /\ ctl.state = RUNNING /\ Len(pool.queue) >= Capacity /\ pool.sleepers = <<>>
    /\ ctl.count >= IF pool.failures = 0 THEN pool.max ELSE 1

SeesIdle == (WaitsIdle /\ (\E t \in 1 .. Clients : AsleepForIdle(t)) /\ AtRest) => HasBusyWorker

\* These two need the fairness.
NoStrandingEver == (HasWork \/ HasBusyWorker) ~> ~(HasWork \/ HasBusyWorker)
Terminates ==
  (State # RUNNING \/ \E e \in Range(AllPlanned) : e.at = "AdvanceCas") ~> State = TERMINATED
==============================================================================
