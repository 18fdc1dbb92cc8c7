\* SPDX-License-Identifier: MIT
------------------------------- MODULE Timers --------------------------------
(* A pool with a delay queue: who wakes for which timer. Each action is one   *)
(* atomic step of the kernel. How many workers there are is left to Pool, so  *)
(* here they may start at any time and, if Retires, leave at any rest.        *)
EXTENDS Naturals, Sequences

CONSTANTS Workers, LastTick,
          Due1, Due2, Due3,            \* when each of three timers is first due
          Periodic,                    \* timer 1 is, with a period of one tick
          KeepOneShots, KeepPeriodic,  \* AfterShutdown
          Timeouts,                    \* a keep-alive may end a sleep before its alarm
          Retires,                     \* a worker may leave a running pool
          OwnerCalls, RivalCalls

(* pool.queue      the timers, earliest first                                 *)
(* pool.fate       "unset", "set", or "ended" when it was won in the queue    *)
(* pool.sleepers   the newest is last; the watcher has the alarm `watched`    *)
(* threads[t]      plan: the steps that it has still to take; time: a clock   *)
(*                 reading, a due time or its alarm; seen: the state it read  *)
VARIABLES clock, pool, threads
vars == <<clock, pool, threads>>

Never == 255
ClockThread == 1
FirstWorker == 4  \* after the owner and the rival
Threads == 1 .. FirstWorker + Workers - 1
IsPeriodic(k) == Periodic /\ k = 1
Range(s) == {s[i] : i \in DOMAIN s}
Without(s, x) == SelectSeq(s, LAMBDA y : y # x)
When(condition, steps) == IF condition THEN steps ELSE <<>>

Init ==
  /\ clock = 0
  /\ pool = [state |-> "running", closed |-> FALSE, sealed |-> FALSE, queue |-> <<>>,
             due |-> <<0, 0, 0>>, fate |-> <<"unset", "unset", "unset">>,
             sleepers |-> <<>>, watcher |-> 0, watched |-> Never]
  /\ threads = [t \in Threads |->
                  [plan |-> <<>>, calls |-> 0, searching |-> FALSE, seen |-> "running", time |-> 0,
                   timer |-> 0, keepOneShots |-> FALSE, keepPeriodic |-> FALSE]]

Now(t) == IF threads[t].plan = <<>> THEN "Idle" ELSE Head(threads[t].plan)
HasTimers == pool.queue # <<>>
IsSet(k) == pool.fate[k] # "unset"

\* The thread with this step done, and with `steps` to take before the rest of its plan.
Then(t, steps) ==
  IF Now(t) = "Idle" THEN [threads[t] EXCEPT !.plan = steps, !.calls = @ + 1]
                     ELSE [threads[t] EXCEPT !.plan = steps \o Tail(@)]
Become(t, me) == threads' = [threads EXCEPT ![t] = me]
Go(t, steps) == Become(t, Then(t, steps))

\* A worker holds the pool's mutex from RestReadWord until it sleeps, leaves or looks again.
Locked == {"Decide", "RestAgain", "Leave", "ParkCheckQueue", "ParkReadClock", "Unpark", "Sleep"}
HasMutex(t) == \A u \in Threads \ {t} : Now(u) \notin Locked

------------------------------------------------------------------------------
(* Waking. Nobody is woken while a worker searches, so the last one to stop   *)
(* looks at the queue. That is also how the watch is handed over.             *)

NeedsWakeWithout(t) == pool.sleepers # <<>> /\ \A u \in Threads \ {t} : ~threads[u].searching

GetUp(u) ==
  IF pool.watcher = u
    THEN [pool EXCEPT !.sleepers = Without(@, u), !.watcher = 0, !.watched = Never]
    ELSE [pool EXCEPT !.sleepers = Without(@, u)]

Wake(t, steps, woken) ==
  threads' = [u \in Threads |->
                IF u = t THEN [Then(t, steps) EXCEPT !.seen = "running"]
                ELSE IF u \in woken
                  THEN [threads[u] EXCEPT !.plan = <<"Woken", "StartSearch", "Look">>, !.time = 0]
                ELSE threads[u]]

SubmitReadIdle(t) == Go(t, When(NeedsWakeWithout(t), <<"WakeOne">>)) /\ UNCHANGED pool

WakeOne(t) ==
  /\ HasMutex(t) /\ pool.sleepers # <<>>
  /\ \E u \in {pool.sleepers[Len(pool.sleepers)]} : pool' = GetUp(u) /\ Wake(t, <<>>, {u})

WakeNobody(t) == HasMutex(t) /\ pool.sleepers = <<>> /\ Go(t, <<>>) /\ UNCHANGED pool

\* By a resize, by a shutdown, and by each worker that leaves after one.
WakeAll(t) ==
  /\ HasMutex(t) /\ (Now(t) = "Decide" => threads[t].seen # "running")
  /\ pool' = [pool EXCEPT !.sleepers = <<>>, !.watcher = 0, !.watched = Never]
  /\ Wake(t, When(Now(t) = "Decide", <<"Leave">>), Range(pool.sleepers))

Woken(t) == Go(t, <<>>) /\ UNCHANGED pool
StartSearch(t) == Become(t, [Then(t, <<>>) EXCEPT !.searching = TRUE]) /\ UNCHANGED pool

StopSearch(t) ==
  /\ Become(t, [Then(t, When(NeedsWakeWithout(t), <<"RelayCheckQueue">>))
                  EXCEPT !.searching = FALSE])
  /\ UNCHANGED pool

RelayCheckQueue(t) == Go(t, When(HasTimers, <<"WakeOne">>)) /\ UNCHANGED pool

------------------------------------------------------------------------------
(* Into the queue, and out of it without a run. Only a new earliest timer     *)
(* wakes a sleeper.                                                           *)

Ahead(due) == SelectSeq(pool.queue, LAMBDA j : pool.due[j] <= due)
Inserted(k, due) == Ahead(due) \o <<k>> \o SelectSeq(pool.queue, LAMBDA j : pool.due[j] > due)
WakeIfFirst(due) == When(Ahead(due) = <<>>, <<"SubmitReadIdle">>)

Offer(t, k, due) ==
  IF pool.closed THEN Go(t, <<>>) /\ UNCHANGED pool
  ELSE /\ pool' = [pool EXCEPT !.queue = Inserted(k, due), !.due[k] = due, !.fate[k] = "set"]
       /\ Go(t, WakeIfFirst(due))

OfferAgain(t, k, due) ==
  /\ IsPeriodic(k)
  /\ IF pool.sealed THEN Go(t, <<"TaskDone">>) /\ UNCHANGED pool
     ELSE /\ pool' = [pool EXCEPT !.queue = Inserted(k, due), !.due[k] = due]
          /\ Go(t, WakeIfFirst(due) \o <<"Recheck", "TaskDone">>)

\* A cancel() may have looked in the queue too early. A later run may also have ended the series.
Recheck(t, k) ==
  \/ pool.fate[k] # "ended" /\ Go(t, <<>>) /\ UNCHANGED pool
  \/ /\ pool.fate[k] = "ended" \/ k \notin Range(pool.queue)
     /\ pool' = [pool EXCEPT !.fate[k] = "ended"] /\ Go(t, <<"Withdraw">>)

\* These two are the actions of Futures, when they win a timer that is queued.
CancelCas(t, k) ==
  /\ pool.fate[k] # "ended"
  /\ pool' = [pool EXCEPT !.fate[k] = "ended"]
  /\ Become(t, [Then(t, <<"Withdraw">>) EXCEPT !.timer = k])

BeginEarlyCas(t, k) == pool.due[k] <= clock /\ CancelCas(t, k)

Withdraw(t, k) ==
  /\ pool' = [pool EXCEPT !.queue = Without(@, k)]
  /\ Become(t, [Then(t, When(k \in Range(pool.queue), <<"CheckQueue">>)) EXCEPT !.timer = 0])

\* The last timer has gone. A searcher may be about to leave, and would relay only a timer.
CheckQueue(t) == Go(t, When(~HasTimers, <<"ReadIdle">>)) /\ UNCHANGED pool
ReadIdle(t) == Go(t, When(pool.sleepers # <<>>, <<"WakeOne">>)) /\ UNCHANGED pool

\* By shutdown_now until none is left, or once by a caller that could start no worker.
Evict(t) ==
  /\ Now(t) = "Idle" => pool.sleepers = <<>>
  /\ pool' = [pool EXCEPT !.queue = IF HasTimers THEN Tail(@) ELSE @]
  /\ Go(t, When(Now(t) = "Evict" /\ HasTimers, <<"Evict">>))

------------------------------------------------------------------------------
(* A worker.                                                                  *)

WorkerBegin(t) == Go(t, <<"Look">>) /\ UNCHANGED pool

ReadClock(t, me) ==
  /\ UNCHANGED pool
  /\ CASE Now(t) = "Look"          -> Become(t, [Then(t, <<"Claim">>) EXCEPT !.time = clock])
       [] Now(t) = "ShutReadClock" -> Become(t, [Then(t, <<"Sweep">>) EXCEPT !.time = clock])
       [] OTHER ->
            \E goesOn \in {IF me.timer # 0 THEN me.time <= clock ELSE me.seen # "running"} :
              Become(t, [Then(t, <<IF goesOn THEN "Unpark" ELSE "Sleep">>)
                           EXCEPT !.seen = "running"])

Claim(t, me) ==
  IF HasTimers /\ pool.due[Head(pool.queue)] <= me.time
    THEN /\ pool' = [pool EXCEPT !.queue = Tail(@)]
         /\ Become(t, [Then(t, When(me.searching, <<"StopSearch">>) \o <<"InTask", "Look">>)
                         EXCEPT !.timer = Head(pool.queue), !.time = 0])
    ELSE Become(t, [Then(t, <<"Rest">>) EXCEPT !.time = 0]) /\ UNCHANGED pool

TaskDone(t) == Become(t, [Then(t, <<>>) EXCEPT !.timer = 0]) /\ UNCHANGED pool

\* A worker that may have to leave does not try the queue first.
RestReadWord(t) ==
  /\ HasMutex(t) /\ (Now(t) = "Look" => Retires \/ pool.state = "stop")
  /\ Become(t, [Then(t, <<"Decide">>) EXCEPT !.seen = pool.state]) /\ UNCHANGED pool

\* It loses the race for the word, or takes its permit back, or leaves.
Retire(t, me) ==
  LET leaves == When(me.searching, <<"StopSearch">>) IN
  /\ UNCHANGED pool
  /\ IF Now(t) = "Leave" THEN Go(t, leaves)
     ELSE /\ Retires
          /\ \E steps \in {<<"RestAgain">>, <<"Look">>, leaves} :
               /\ steps = leaves => me.seen = "running"
               /\ Become(t, [Then(t, steps) EXCEPT !.seen = "running"])

Park(t, me) ==
  /\ me.seen # "stop"
  /\ pool' = [pool EXCEPT !.sleepers = Append(@, t)]
  /\ Become(t, [Then(t, <<"ParkCheckQueue">>) EXCEPT !.searching = FALSE])

ParkCheckQueue(t) ==
  /\ Become(t, IF HasTimers THEN [Then(t, <<"ParkReadClock">>) EXCEPT !.timer = Head(pool.queue),
                                                             !.time = pool.due[Head(pool.queue)]]
                            ELSE Then(t, <<"ParkReadClock">>))
  /\ UNCHANGED pool

Unpark(t) ==
  /\ pool' = GetUp(t)
  /\ Become(t, [Then(t, <<"Look">>) EXCEPT !.searching = TRUE, !.timer = 0, !.time = 0])

Sleep(t, me) ==
  \E watches \in {me.timer # 0 /\ (pool.watcher = 0 \/ pool.watched > me.time)} :
    /\ pool' = IF watches THEN [pool EXCEPT !.watcher = t, !.watched = me.time] ELSE pool
    /\ Become(t, [Then(t, <<"Asleep">>) EXCEPT !.timer = 0, !.time = IF watches THEN @ ELSE Never])

TimeOut(t, me) == HasMutex(t) /\ (Timeouts \/ me.time <= clock) /\ Unpark(t)

------------------------------------------------------------------------------
(* Shutting down. shutdown_now begins with Seal, and so does a destructor     *)
(* that ends the periodic tasks before it shuts down.                         *)

Shutdown(t, oneShots, periodic) ==
  /\ Become(t, [Then(t, <<"Raise", "Close">> \o When(~periodic, <<"Seal">>)
                          \o <<"ShutReadClock", "WakeAll">>)
                  EXCEPT !.keepOneShots = oneShots, !.keepPeriodic = periodic])
  /\ UNCHANGED pool

Seal(t) == pool' = [pool EXCEPT !.sealed = TRUE] /\ Go(t, When(Now(t) = "Idle", <<"Sealed">>))

Raise(t) ==
  IF Now(t) = "Sealed"
    THEN pool' = [pool EXCEPT !.state = "stop"] /\ Go(t, <<"Close", "WakeAll", "Evict">>)
    ELSE pool' = [pool EXCEPT !.state = IF @ = "running" THEN "shutdown" ELSE @] /\ Go(t, <<>>)

Close(t) == pool' = [pool EXCEPT !.closed = TRUE] /\ Go(t, <<>>)

Keeps(k, oneShots, periodic, time) ==
  IF IsPeriodic(k) THEN periodic ELSE oneShots \/ pool.due[k] <= time

Sweep(t, me) ==
  \E oneShots \in {me.keepOneShots \/ Now(t) = "Sealed"} :
    /\ pool' = [pool EXCEPT !.queue =
                  SelectSeq(@, LAMBDA k : Keeps(k, oneShots, me.keepPeriodic, me.time))]
    /\ Become(t, [Then(t, When(Now(t) = "Sealed", <<"Shutdown">>))
                    EXCEPT !.time = 0, !.keepOneShots = FALSE, !.keepPeriodic = FALSE])

------------------------------------------------------------------------------

Script(t) ==
  SelectSeq(<<"set_1", "set_2", "set_3", "cancel", "run_early", "resize", "abandon", "shutdown",
              "shutdown_now", "destroy">>,
            LAMBDA call : call \in IF t = 2 THEN OwnerCalls ELSE RivalCalls) \o <<"none">>

\* Workers begin in order. Only timer 1 is cancelled or awaited, once it has been set.
Begins(t) ==
  IF t = ClockThread THEN IF clock < LastTick THEN {"Tick"} ELSE {}
  ELSE IF t >= FirstWorker THEN
    IF threads[t].calls = 0 /\ (t = FirstWorker \/ threads[t - 1].calls # 0)
      THEN {"WorkerBegin"} ELSE {}
  ELSE LET call == Script(t)[threads[t].calls + 1] IN
    CASE call \in {"set_1", "set_2", "set_3"}  -> {"Offer"}
      [] call = "cancel" /\ IsSet(1)           -> {"CancelCas"}
      [] call = "run_early" /\ IsSet(1)        -> {"BeginEarlyCas"}
      [] call = "resize"                       -> {"WakeAll"}
      [] call = "abandon"                      -> {"Evict"}
      [] call = "shutdown"                     -> {"Shutdown"}
      [] call \in {"shutdown_now", "destroy"}  -> {"Seal"}
      [] OTHER                                 -> {}

Choices(t) ==
  LET at == Now(t) IN
  CASE at = "Idle"                               -> Begins(t)
    [] at = "Look"                               -> {"ReadClock", "RestReadWord"}
    [] at \in {"Rest", "RestAgain"}              -> {"RestReadWord"}
    [] at = "Decide"                             -> {"Park", "Retire", "WakeAll"}
    [] at = "Leave"                              -> {"Retire"}
    [] at \in {"ParkReadClock", "ShutReadClock"} -> {"ReadClock"}
    [] at = "Asleep"                             -> {"TimeOut"}
    [] at = "InTask"                             -> {"TaskDone", "OfferAgain"}
    [] at = "WakeOne"                            -> {"WakeOne", "WakeNobody"}
    [] at = "Sealed" -> {IF Script(t)[threads[t].calls] = "destroy" THEN "Sweep" ELSE "Raise"}
    [] OTHER                                     -> {at}

Actions ==
  {"Tick", "SubmitReadIdle", "WakeOne", "WakeNobody", "WakeAll", "Woken", "StartSearch",
   "StopSearch", "RelayCheckQueue", "Offer", "OfferAgain", "Recheck", "CancelCas", "BeginEarlyCas",
   "Withdraw", "CheckQueue", "ReadIdle", "Evict", "WorkerBegin", "ReadClock", "Claim", "TaskDone",
   "RestReadWord", "Retire", "Park", "ParkCheckQueue", "Unpark", "Sleep", "TimeOut", "Shutdown",
   "Seal", "Raise", "Close", "Sweep"}

Tick(t) == Go(t, <<>>) /\ UNCHANGED pool

Take(t, action, me) ==
  CASE action = "Tick"            -> Tick(t)
    [] action = "SubmitReadIdle"  -> SubmitReadIdle(t)
    [] action = "WakeOne"         -> WakeOne(t)
    [] action = "WakeNobody"      -> WakeNobody(t)
    [] action = "WakeAll"         -> WakeAll(t)
    [] action = "Woken"           -> Woken(t)
    [] action = "StartSearch"     -> StartSearch(t)
    [] action = "StopSearch"      -> StopSearch(t)
    [] action = "RelayCheckQueue" -> RelayCheckQueue(t)
    [] action = "Offer"           ->
         \E k \in {[set_1 |-> 1, set_2 |-> 2, set_3 |-> 3][Script(t)[me.calls + 1]]} :
           ~IsSet(k) /\ Offer(t, k, <<Due1, Due2, Due3>>[k])
    [] action = "OfferAgain"      ->
         /\ pool.due[me.timer] <= LastTick
         /\ \E later \in 0..1 : OfferAgain(t, me.timer, pool.due[me.timer] + later)
    [] action = "Recheck"         -> Recheck(t, me.timer)
    [] action = "CancelCas"       -> CancelCas(t, 1)
    [] action = "BeginEarlyCas"   -> BeginEarlyCas(t, 1)
    [] action = "Withdraw"        -> Withdraw(t, me.timer)
    [] action = "CheckQueue"      -> CheckQueue(t)
    [] action = "ReadIdle"        -> ReadIdle(t)
    [] action = "Evict"           -> Evict(t)
    [] action = "WorkerBegin"     -> WorkerBegin(t)
    [] action = "ReadClock"       -> ReadClock(t, me)
    [] action = "Claim"           -> Claim(t, me)
    [] action = "TaskDone"        -> TaskDone(t)
    [] action = "RestReadWord"    -> RestReadWord(t)
    [] action = "Retire"          -> Retire(t, me)
    [] action = "Park"            -> Park(t, me)
    [] action = "ParkCheckQueue"  -> ParkCheckQueue(t)
    [] action = "Unpark"          -> Unpark(t)
    [] action = "Sleep"           -> Sleep(t, me)
    [] action = "TimeOut"         -> TimeOut(t, me)
    [] action = "Shutdown"        -> IF Now(t) = "Idle" THEN Shutdown(t, KeepOneShots, KeepPeriodic)
                                                        ELSE Shutdown(t, FALSE, FALSE)
    [] action = "Seal"            -> Seal(t)
    [] action = "Raise"           -> Raise(t)
    [] action = "Close"           -> Close(t)
    [] action = "Sweep"           -> Sweep(t, me)

Does(t, action) ==
  /\ action \in Choices(t)
  /\ clock' = IF action = "Tick" THEN clock + 1 ELSE clock
  /\ \E me \in {threads[t]} : Take(t, action, me)

Next == \E t \in Threads : \E action \in Actions : Does(t, action)
Spec == Init /\ [][Next]_vars

------------------------------------------------------------------------------
(* The promises.                                                              *)

HasTask(thread) == "InTask" \in Range(thread.plan)

\* Nothing more happens unless a task returns, a sleep times out or a new call is made.
AtRest == \A t \in Threads : Now(t) \in {"Idle", "InTask", "Asleep"}

\* NeverEarly
DueWhenTaken == \A t \in Threads : HasTask(threads[t]) => pool.due[threads[t].timer] <= clock
EarliestFirst ==
  [][\A t \in Threads : (HasTask(threads'[t]) /\ ~HasTask(threads[t])) =>
       \A k \in Range(pool.queue) : pool.due[threads'[t].timer] <= pool.due[k]]_vars

Watched ==
  (AtRest /\ pool.sleepers # <<>>) =>
    \A k \in Range(pool.queue) : \E t \in Range(pool.sleepers) : threads[t].time <= pool.due[k]

\* TimersEnd
CancelRemoves == AtRest => \A k \in Range(pool.queue) : pool.fate[k] # "ended"
ShutdownRemoves ==
  (AtRest /\ pool.state # "running") =>
    \A k \in Range(pool.queue) :
      pool.state = "shutdown" /\ Keeps(k, KeepOneShots, KeepPeriodic, clock)
WorkersLeave ==
  (AtRest /\ pool.state # "running" /\ ~HasTimers /\ \A t \in Threads : Now(t) # "InTask")
    => pool.sleepers = <<>>
==============================================================================
