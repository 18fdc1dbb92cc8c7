\* SPDX-License-Identifier: MIT
-------------------------------- MODULE Pool ---------------------------------
(* The pool protocol and its promises. Each action is one atomic step of the  *)
(* kernel, under the name that the kernel gives it in Sync::step.             *)
EXTENDS Admission, Permits, Worker, Control

CONSTANT MostWorkers  \* TLC needs a constant set of threads to be fair to

Script(calls) ==
  SelectSeq(<<"prestart", "resize", "discard_oldest", "shutdown", "shutdown_now", "await">>,
            LAMBDA call : call \in calls)

\* A client between calls begins its next one.
Call(t) ==
  LET n == threads[t].calls + 1
      script == Script(IF t = Clients THEN RivalCalls ELSE OwnerCalls)
  IN  IF t <= Submitters THEN n <= TasksEach /\ AdmitReadWord(t, (t - 1) * TasksEach + n) ELSE
      /\ t <= Clients /\ n <= Len(script)
      /\ CASE script[n] = "prestart"       -> PrestartReadLimits(t)
           [] script[n] = "resize"         -> SetLimits(t, NewCore, NewMax)
           [] script[n] = "discard_oldest" -> Evict(t, Now(t))
           [] script[n] = "shutdown"       -> ShutdownRead(t)
           [] script[n] = "shutdown_now"   -> StopRead(t)
           [] script[n] = "await"          -> AwaitReturns(t)

\* A thread goes on with what it has begun. (\E in place of LET: TLC then evaluates each once.)
Proceed(t) ==
  /\ t <= Len(threads) /\ Plan(t) # <<>>
  /\ \E e \in {Now(t)} : \E at \in {e.at} :
       CASE at = "WorkerReadWord"      -> WorkerReadWord(t)
         [] at = "WorkerReadLimits"    -> WorkerReadLimits(t, e)
         [] at = "Poll"                -> Poll(t, e)
         [] at = "TaskDone"            -> TaskDone(t, e)
         [] at = "SearchOrRest"        -> \/ RestReadWord(t)
                                          \/ ~threads[t].searching /\ StartSearch(t)
                                          \/ threads[t].searching /\ WorkerReadWord(t)
         [] at = "StartSearch"         -> StartSearch(t)
         [] at = "StopSearch"          -> StopSearch(t)
         [] at = "RelayCheckQueue"     -> RelayCheckQueue(t)
         [] at = "WakeOne"             -> WakeOne(t) \/ WakeNobody(t)
         [] at = "RestReadWord"        -> RestReadWord(t)
         [] at = "RestCheckQueue"      -> RestCheckQueue(t, e)
         [] at = "RetireCas"           -> RetireCas(t, e)
         [] at = "Park"                -> Park(t, e)
         [] at = "ParkCheckQueue"      -> ParkCheckQueue(t, e)
         [] at = "Unpark"              -> Unpark(t)
         [] at = "Sleep"               -> Woken(t)
         [] at = "TimedSleep"          -> FALSE  \* see Expire
         [] at = "WorkerBegin"         -> WorkerBegin(t)
         [] at = "WorkerEnd"           -> WorkerEnd(t)

         [] at = "ShortReadLimits"     -> ShortReadLimits(t, e)
         [] at = "ShortCheckQueue"     -> ShortCheckQueue(t, e)
         [] at = "ReserveRead"         -> ReserveRead(t, e)
         [] at = "ReserveCheckQueue"   -> ReserveCheckQueue(t, e)
         [] at = "ReserveCas"          -> ReserveCas(t, e)
         [] at = "StartThread"         -> StartThread(t, e) \/ StartFails(t, e)
         [] at = "GiveBack"            -> GiveBack(t, e)
         [] at = "AbandonReadWord"     -> AbandonReadWord(t)
         [] at = "TerminateRead"       -> TerminateRead(t)
         [] at = "TerminateCheckQueue" -> TerminateCheckQueue(t, e)
         [] at = "TidyCas"             -> TidyCas(t, e)
         [] at = "Terminate"           -> Terminate(t)

         [] at = "AdmitReadLimits"     -> AdmitReadLimits(t, e)
         [] at = "AdmitCheckQueue"     -> AdmitCheckQueue(t, e)
         [] at = "AdmitReadIdle"       -> AdmitReadIdle(t)
         [] at = "ClaimSleeper"        -> ClaimSleeper(t) \/ ClaimNobody(t)
         [] at = "Offer"               -> Offer(t, e)
         [] at = "SubmitReadIdle"      -> SubmitReadIdle(t)
         [] at = "SubmitReadWord"      -> SubmitReadWord(t)
         [] at = "FailedReadWord"      -> FailedReadWord(t)
         [] at = "RefuseReadWord"      -> RefuseReadWord(t)
         [] at = "Refuse"              -> Refuse(t, e)

         [] at = "AdvanceCas"          -> AdvanceCas(t, e)
         [] at = "CloseQueue"          -> CloseQueue(t)
         [] at = "WakeAll"             -> WakeAll(t, <<>>)
         [] at = "Evict"               -> Evict(t, e)
         [] at = "WakeOrCount"         -> \/ WakeAll(t, Step("ResizeCountQueue"))
                                          \/ ResizeCountQueue(t)
         [] at = "ResizeCountQueue"    -> ResizeCountQueue(t)
         [] at = "ResizeReadWord"      -> ResizeReadWord(t, e)

Expire(t) == Now(t).at = "TimedSleep" /\ TimeOut(t)

Next == \E t \in DOMAIN threads : (Plan(t) = <<>> /\ Call(t)) \/ Proceed(t) \/ Expire(t)

(* Fairness: a thread that can go on does, and tasks return. No keep-alive    *)
(* need ever pass and no further call need ever be made, so neither can be    *)
(* what rescues a task.                                                       *)
Spec == Init /\ [][Next]_vars /\ \A t \in 1 .. Clients + MostWorkers : WF_vars(Proceed(t))

FairToAll == Len(threads) <= Clients + MostWorkers

------------------------------------------------------------------------------
(* The promises.                                                              *)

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
             /\ ctl.state = RUNNING) => (CoreTimeout \/ ctl.count > pool.core)]_ctl

RECURSIVE Planned(_)
Planned(n) == IF n = 0 THEN <<>> ELSE Plan(n) \o Planned(n - 1)
AllPlanned == Planned(Len(threads))

\* A pending task is in exactly one place, and any other in none.
OneFate ==
  \A carried \in {SelectSeq(AllPlanned, LAMBDA e : e.task # 0)} : \A k \in Tasks :
    Len(SelectSeq(pool.queue, LAMBDA task : task = k))
      + Len(SelectSeq(carried, LAMBDA e : e.task = k))
      = IF pool.fate[k] = "pending" THEN 1 ELSE 0

HasBusyWorker == \E e \in Range(AllPlanned) : e.at = "TaskDone"

Drains ==
  ctl.state >= TIDYING =>
    /\ ~HasBusyWorker
    /\ HasWork => \E e \in Range(AllPlanned) : e.at = "Evict" /\ e.why = "stop"

\* With one worker for good, a task starts only when its submitter's earlier ones are settled.
\* Not under ThreadsFirst, where a task that is handed to a sleeper can pass a queued one.
InOrder ==
  (Max = 1 /\ ~ThreadsFirst /\ "resize" \notin OwnerCalls \cup RivalCalls) =>
    \A e \in Range(AllPlanned) : e.at = "TaskDone" =>
      \A k \in 1 .. e.task - 1 :
        (k - 1) \div TasksEach = (e.task - 1) \div TasksEach => pool.fate[k] # "pending"

Joined == pool.awaited => WorkersEnded

\* Nothing more happens unless a task returns, a keep-alive passes or a new call is made.
AtRest ==
  \A t \in DOMAIN threads :
    \/ Now(t).at \in {"Nothing", "TaskDone", "TimedSleep"}
    \/ Now(t).at = "Sleep" /\ t \in Range(pool.sleepers)

\* These three hold even if tasks block for ever.
NoStranding == (HasWork /\ AtRest) => (HasBusyWorker /\ pool.sleepers = <<>>)

GrowsFirst ==
  (ThreadsFirst /\ HasWork /\ ctl.state = RUNNING /\ pool.failures = 0 /\ AtRest)
    => ctl.count >= pool.max

TerminatesAtRest == (ctl.state # RUNNING /\ AtRest /\ ~HasBusyWorker) => ctl.state = TERMINATED

\* These two need the fairness.
NoStrandingEver == HasWork ~> ~HasWork
Terminates == ctl.state # RUNNING ~> ctl.state = TERMINATED
==============================================================================
