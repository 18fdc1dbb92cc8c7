; SPDX-License-Identifier: MIT
; The pool under any number of threads and tasks, part 1 of 3: what is kept of its state.
;
; Threads: a step involves the thread that takes it and at most one other, its peer. Of the rest
; only head counts are kept. Tasks: one is followed, and since it may be any, what holds for it
; holds for all. Limits, capacity and growth order are not kept: a test of them may go either way.

(define-fun RUNNING () Int 0)
(define-fun SHUTDOWN () Int 1)
(define-fun STOP () Int 2)
(define-fun TIDYING () Int 3)
(define-fun TERMINATED () Int 4)

(declare-datatype Pool ((make-pool (state Int) (count Int) (length Int) (closed Bool))))

(declare-datatype Fate
  ((unborn) (pending) (ran) (refused) (discarded) (cancelled) (handed_back)))

; The task that is followed, and how many times it is in the queue.
(declare-datatype Task ((make-task (fate Fate) (queued Int))))

; As in the TLA+. An idle client, a worker not yet started and one that has ended are at Nothing.
(declare-datatype Place (
  (Nothing)
  (AdmitReadLimits) (AdmitCheckQueue) (AdmitReadIdle) (ClaimSleeper) (Offer) (SubmitReadIdle)
  (SubmitReadWord) (FailedReadWord) (RefuseReadWord) (Refuse)
  (ShortReadLimits) (ShortCheckQueue) (ReserveRead) (ReserveCheckQueue) (ReserveCas) (StartThread)
  (GiveBack) (AbandonReadWord) (TerminateRead) (TerminateCheckQueue) (TidyCas) (Terminate)
  (WorkerBegin) (WorkerReadWord) (WorkerReadLimits) (Poll) (SearchOrRest) (StartSearch)
  (StopSearch) (RelayCheckQueue) (WakeOne) (TaskDone) (RestReadWord) (RestCheckQueue) (RetireCas)
  (Park) (ParkCheckQueue) (Unpark) (Sleep) (TimedSleep) (WorkerEnd)
  (AdvanceCas) (CloseQueue) (WakeAll) (Evict) (WakeOrCount) (ResizeCountQueue) (ResizeReadWord)))

(declare-datatype Why
  ((for-none) (for-task) (for-prestart) (for-queue) (for-stay) (for-shutdown) (for-stop)
   (for-abandon)))

; What the thread does once its present routine is over. It stands for the rest of the plan.
(declare-datatype Sequel (
  (then-return)      ; nothing that a promise depends on
  (then-admit)       ; its other attempts to submit, and last Refuse
  (then-look)        ; SubmitReadWord
  (then-tidy)        ; TerminateRead
  (then-tidy-admit)  ; TerminateRead, and then its other attempts
  (then-hand-back)   ; Evict, and then TerminateRead
  (then-run)         ; TaskDone
  (then-search)      ; StartSearch
  (then-leave)       ; StopSearch if it searches, TerminateRead and WorkerEnd
  (then-end)))       ; WorkerEnd

(declare-datatype Holdings ((make-holdings
  (permits Int)
  (carries Int)  ; how many times the followed task is in its plan
  (searching Bool))))

(declare-datatype Obstacle ((nothing) (full) (failure)))

; What its call has met, and whether Offer and FailedReadWord are in its plan.
(declare-datatype Attempt ((make-attempt (met Obstacle) (will-offer Bool) (will-recheck Bool))))

(declare-datatype Thread ((make-thread
  (at Place) (why Why)
  (seen-state Int) (seen-none Bool)  ; the word as last read: its state, and whether count was 0
  (sequel Sequel)
  (holds Holdings) (attempt Attempt))))

(define-fun empty-handed () Holdings (make-holdings 0 0 false))
(define-fun nobody () Thread
  (make-thread Nothing for-none RUNNING true then-return empty-handed
               (make-attempt nothing false false)))

; The kinds of thread that are counted.

(define-fun at? ((t Thread) (p Place)) Bool (= (at t) p))
(define-fun for? ((t Thread) (w Why)) Bool (= (why t) w))
(define-fun then? ((t Thread) (s Sequel)) Bool (= (sequel t) s))

(define-fun is-busy ((t Thread)) Bool (or (at? t TaskDone) (then? t then-run)))
(define-fun is-asleep ((t Thread)) Bool
  (or (at? t TimedSleep) (and (at? t Sleep) (then? t then-return))))
(define-fun is-listed ((t Thread)) Bool (or (is-asleep t) (at? t ParkCheckQueue) (at? t Unpark)))
(define-fun is-parking ((t Thread)) Bool (or (at? t Park) (at? t ParkCheckQueue) (at? t Unpark)))
(define-fun is-resting ((t Thread)) Bool (or (at? t Nothing) (at? t TaskDone) (is-asleep t)))

(define-fun is-reserving ((t Thread)) Bool
  (or (at? t ReserveRead) (at? t ReserveCheckQueue) (at? t ReserveCas)))
(define-fun is-admitting ((t Thread)) Bool
  (or (then? t then-admit) (then? t then-tidy-admit) (at? t Refuse)))
(define-fun is-evicting ((t Thread)) Bool
  (or (then? t then-hand-back) (and (at? t Evict) (for? t for-stop))))
(define-fun is-for-the-queue ((t Thread)) Bool (or (for? t for-queue) (for? t for-stay)))

(declare-datatype Kind (
  (permit-holders) (carriers) (searchers) (busy) (restless) (parking) (listed) (drowsy)
  (lookers) (wakers) (closers) (stop-closers) (rousers) (evictors) (tidiers) (drain-checkers)
  (drain-witnesses) (terminators) (stoppers) (latecomers)))

(define-fun counts-among ((k Kind) (t Thread)) Bool (match k (
  (permit-holders (= (permits (holds t)) 1))
  (carriers (= (carries (holds t)) 1))
  (searchers (searching (holds t)))
  (busy (is-busy t))
  (restless (not (is-resting t)))
  (parking (is-parking t))  ; these hold the mutex
  (listed (is-listed t))    ; among the sleepers
  ; Asleep, or will be if it finds the queue empty.
  (drowsy (or (is-asleep t)
              (and (or (at? t Park) (at? t ParkCheckQueue)) (= (seen-state t) RUNNING))))
  ; If there is work and no permit, it will take one or cancel the work.
  (lookers (or (then? t then-look) (at? t SubmitReadWord)
               (and (at? t ShortReadLimits) (seen-none t)) (at? t ShortCheckQueue)
               (and (is-reserving t) (is-for-the-queue t))
               (at? t AbandonReadWord) (and (at? t Evict) (for? t for-abandon))))
  ; If there is work and a sleeper, it will wake one or leave that to another waker.
  (wakers (or (searching (holds t)) (then? t then-search) (at? t StartSearch)
              (at? t SubmitReadIdle) (at? t RelayCheckQueue) (at? t WakeOne)
              (at? t ParkCheckQueue) (at? t Unpark)))
  (closers (at? t CloseQueue))
  (stop-closers (and (at? t CloseQueue) (then? t then-hand-back)))
  ; It has raised the state, or seen it raised, and will wake every sleeper.
  (rousers (or (at? t CloseQueue) (and (at? t WakeAll) (not (then? t then-return)))))
  (evictors (is-evicting t))
  ; It will read the word, and tidy if it can.
  (tidiers (or (at? t TerminateRead) (at? t TidyCas) (then? t then-tidy) (then? t then-tidy-admit)
               (then? t then-hand-back) (then? t then-leave)))
  (drain-checkers (at? t TerminateCheckQueue))
  (drain-witnesses (and (at? t TidyCas) (= (seen-state t) SHUTDOWN)))
  (terminators (at? t Terminate))
  (stoppers (and (is-evicting t) (not (at? t AdvanceCas))))
  ; It will make no offer, and has met nothing that would explain that.
  (latecomers (and (is-admitting t) (not (at? t AdmitReadLimits))
                   (not (will-offer (attempt t))) (= (met (attempt t)) nothing))))))

; How many threads of a kind there are besides the two of a step: any natural number.
(declare-fun uninvolved (Kind) Int)
(define-fun others ((k Kind)) Int (ite (< (uninvolved k) 0) 0 (uninvolved k)))

(define-fun one-if ((b Bool)) Int (ite b 1 0))

; The variables. A name that ends in + is the value after a step.
(declare-const pool Pool) (declare-const pool+ Pool)
(declare-const task Task) (declare-const task+ Task)
(declare-const me Thread) (declare-const me+ Thread)
(declare-const peer Thread) (declare-const peer+ Thread)

(define-fun besides-me ((k Kind)) Int (+ (others k) (one-if (counts-among k peer))))
(define-fun heads ((k Kind)) Int
  (+ (others k) (one-if (counts-among k me)) (one-if (counts-among k peer))))
