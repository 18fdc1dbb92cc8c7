; SPDX-License-Identifier: MIT
; Part 3 of 3: the inductive invariant, and the terms of the promises that follow from it.
; prove_pool.py reads those from Pool.tla, and states the theorems.

; What is true of each thread by itself.

(define-fun tidies-next ((t Thread)) Bool (or (then? t then-tidy) (then? t then-tidy-admit)))
(define-fun is-shutting-down ((t Thread)) Bool (or (then? t then-tidy) (then? t then-hand-back)))
(define-fun is-between-tasks ((t Thread)) Bool
  (or (at? t WorkerReadWord) (at? t WorkerReadLimits) (at? t Poll) (at? t SearchOrRest)
      (at? t RestReadWord) (at? t RestCheckQueue) (at? t RetireCas) (at? t Park)))
(define-fun is-starting ((t Thread)) Bool (or (at? t StartThread) (at? t GiveBack)))
(define-fun is-looking ((t Thread)) Bool (or (at? t ShortReadLimits) (at? t ShortCheckQueue)))
(define-fun is-relaying ((t Thread)) Bool
  (or (at? t StopSearch) (at? t RelayCheckQueue) (at? t WakeOne)))

(define-fun has-its-sequel ((t Thread)) Bool
  (ite (or (at? t AdmitReadLimits) (at? t AdmitCheckQueue) (at? t AdmitReadIdle)
           (at? t ClaimSleeper) (at? t Offer) (at? t FailedReadWord) (at? t RefuseReadWord))
       (then? t then-admit)
  (ite (at? t SubmitReadIdle) (then? t then-look)
  (ite (or (is-looking t) (is-reserving t) (is-starting t))
       (or (and (for? t for-task) (then? t then-admit) (not (is-looking t)))
           (and (for? t for-prestart) (then? t then-return) (not (is-looking t)))
           (and (for? t for-queue) (or (then? t then-return) (tidies-next t)))
           (and (for? t for-stay) (then? t then-leave) (not (is-starting t))))
  (ite (at? t AbandonReadWord) (tidies-next t)
  (ite (at? t Evict)
       (or (and (for? t for-abandon) (tidies-next t)) (and (for? t for-stop) (then? t then-tidy)))
  (ite (or (at? t TerminateRead) (at? t TerminateCheckQueue) (at? t TidyCas) (at? t Terminate))
       (or (then? t then-return) (then? t then-admit) (then? t then-end) (tidies-next t))
  (ite (is-relaying t)
       (or (then? t then-run) (then? t then-leave) (and (at? t WakeOne) (then? t then-look)))
  (ite (at? t WorkerBegin) (or (then? t then-return) (then? t then-run))
  (ite (at? t Sleep) (or (then? t then-return) (then? t then-run) (then? t then-search))
  (ite (or (at? t AdvanceCas) (at? t CloseQueue)) (is-shutting-down t)
  (ite (at? t WakeAll) (or (is-shutting-down t) (then? t then-return))
       (then? t then-return)))))))))))))

(define-fun WellFormed ((t Thread)) Bool
  (and (has-its-sequel t)
       (= (permits (holds t))
          (one-if (or (is-starting t) (at? t WorkerBegin) (is-between-tasks t) (is-busy t)
                      (is-listed t) (at? t Sleep) (at? t StartSearch))))
       (<= 0 (carries (holds t)) (one-if (or (is-admitting t) (is-busy t))))
       (=> (or (at? t GiveBack) (at? t AbandonReadWord) (and (at? t Evict) (for? t for-abandon)))
           (= (met (attempt t)) failure))
       (=> (will-recheck (attempt t)) (distinct (met (attempt t)) nothing))
       (=> (at? t FailedReadWord) (will-recheck (attempt t)))
       (=> (at? t Refuse) (not (will-offer (attempt t))))
       (=> (searching (holds t))
           (or (is-between-tasks t) (at? t StopSearch) (is-looking t) (is-reserving t)))
       (=> (and (searching (holds t)) (or (is-looking t) (is-reserving t))) (for? t for-stay))
       (=> (or (at? t ReserveCheckQueue) (at? t TerminateCheckQueue) (at? t RestCheckQueue))
           (= (seen-state t) SHUTDOWN))
       (=> (at? t ReserveCas) (<= (seen-state t) SHUTDOWN))
       (=> (at? t TidyCas) (<= SHUTDOWN (seen-state t) STOP))
       (=> (at? t AdvanceCas) (< (seen-state t) (target (sequel t))))))

; What is true of the head counts of any set of well-formed threads.
(define-fun Crowd () Bool
  (let ((moving (others restless)))
    (and (<= (others lookers) moving) (<= (others wakers) moving)
         (<= (others closers) moving) (<= (others rousers) moving)
         (<= (others evictors) moving) (<= (others tidiers) moving)
         (<= (others drain-checkers) moving) (<= (others terminators) moving)
         (<= (others searchers) (others wakers))
         (<= (others stop-closers) (others evictors))
         (<= (others busy) (others permit-holders))
         (<= (others carriers) (+ moving (others busy)))
         (<= (others permit-holders) (+ moving (others busy) (others listed)))
         (<= (others listed) (+ moving (others drowsy)))
         (<= (others drowsy) (+ (others listed) (others parking))))))

; Wherever the pool needs something done, some thread is on its way to do it.
(define-fun Inv () Bool
  (let ((now (state pool)) (idle (= (count pool) 0)) (backlog (> (length pool) 0))
        (drained (and (closed pool) (= (length pool) 0))))
    (and (WellFormed me) (WellFormed peer)
         (<= RUNNING now TERMINATED) (<= 0 (queued task) (length pool))
         (= (+ (queued task) (heads carriers)) (one-if (= (fate task) pending)))
         (= (count pool) (heads permit-holders))

         (=> (and backlog idle (< now STOP)) (> (heads lookers) 0))
         (=> (and backlog (> (heads listed) 0)) (> (heads wakers) 0))

         (=> (or (closed pool) (> (heads closers) 0) (> (heads latecomers) 0)) (> now RUNNING))
         (=> (> (heads stoppers) 0) (>= now STOP))

         (=> (and (> now RUNNING) (not (closed pool))) (> (heads closers) 0))
         (=> (and (> now RUNNING) (> (heads drowsy) 0)) (> (heads rousers) 0))
         (=> (and (>= now STOP) (not (closed pool))) (> (heads stop-closers) 0))
         (=> (and (>= now STOP) backlog) (> (heads evictors) 0))

         (=> (and (= now SHUTDOWN) idle drained)
             (> (+ (heads tidiers) (heads drain-checkers)) 0))
         (=> (and (= now STOP) idle) (> (heads tidiers) 0))
         (=> (> (heads drain-witnesses) 0) drained)
         (=> (>= now TIDYING) idle)
         (= (heads terminators) (one-if (= now TIDYING))))))

; The terms of the promises in Pool.tla. Their task is the one that is followed, and their thread is
; the one that takes the step. A submitter that waits for room has no task here.

(define-fun State () Int (state pool))
(define-fun FateOf () Fate (fate task))
(define-fun FateOf+ () Fate (fate task+))
(define-fun Places () Int (+ (queued task) (heads carriers)))
(define-fun HasWork () Bool work)
(define-fun HasBusyWorker () Bool (> (heads busy) 0))
(define-fun HasSleeper () Bool (> (heads listed) 0))
(define-fun IsHandingBack () Bool (> (heads evictors) 0))
(define-fun WaitsForRoom () Bool false)
(define-fun AtRest () Bool (= (heads restless) 0))

(define-fun Met () Obstacle (met (attempt me)))
(define-fun Runs () Bool (and (from TaskDone) (= mine 1)))
(define-fun Submits () Bool (and (from Refuse) (= mine 1)))
(define-fun StopsWaiting () Bool false)
(define-fun CallsDiscard () Bool (and (from Nothing) do-Evict))
