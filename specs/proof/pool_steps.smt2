; SPDX-License-Identifier: MIT
; Part 2 of 3: the steps. `do-X` allows all that action X of the spec can do, and more. Whatever a
; step leaves unsaid may become anything.

; After a failed start, do not look at the queue.
(declare-const jdk-rule Bool)

; What a step may read.

(define-fun work () Bool (> (length pool) 0))
(define-fun none () Bool (= (count pool) 0))
(define-fun in ((s Int)) Bool (= (state pool) s))
(define-fun no-sleeper () Bool (= (besides-me listed) 0))
(define-fun needs-wake () Bool (and (not no-sleeper) (= (besides-me searchers) 0)))
; Of those who may hold the mutex, only a worker that is parking matters.
(define-fun locks () Bool (= (besides-me parking) 0))

; What it may write.

(define-fun from ((p Place)) Bool (at? me p))

; Only two steps meet anything. An offer that is planned is made, unless the task is accepted first
; or FailedReadWord drops it; and only GiveBack plans that.
(define-fun remembers () Bool
  (let ((was (attempt me)) (now (attempt me+)))
    (ite (at? me+ Nothing) (= now (attempt nobody))
        (and (ite (from StartThread) (= (met now) (ite (at? me+ GiveBack) failure (met was)))
             (ite (from Offer) (or (= (met now) full)
                                   (and (= (met now) (met was))
                                        (or (closed pool) (at? me+ SubmitReadIdle))))
                               (= (met now) (met was))))
             (=> (and (or (will-offer was) (from AdmitReadLimits)) (is-admitting me+))
                 (or (will-offer now) (from Offer) (from FailedReadWord)))
             (=> (at? me+ Refuse) (not (will-offer now)))
             (=> (at? me+ FailedReadWord) (will-recheck now))
             (=> (will-recheck now) (or (will-recheck was) (from GiveBack)))))))

(define-fun sets-word ((s Int) (n Int)) Bool (= pool+ (make-pool s n (length pool) (closed pool))))
(define-fun sets-queue ((n Int) (c Bool)) Bool (= pool+ (make-pool (state pool) (count pool) n c)))
(define-fun changed ((h Holdings) (more-permits Int) (more-carried Int) (s Bool)) Holdings
  (make-holdings (+ (permits h) more-permits) (+ (carries h) more-carried) s))
(define-fun gains ((more-permits Int) (more-carried Int)) Bool
  (and remembers
       (= (holds me+) (changed (holds me) more-permits more-carried (searching (holds me))))))
(define-fun sets-searching ((s Bool)) Bool
  (and remembers (= (holds me+) (changed (holds me) 0 0 s))))
(define-fun mine () Int (carries (holds me)))
(define-fun alone () Bool (and (= peer nobody) (= peer+ nobody)))
(define-fun same-pool () Bool (= pool+ pool))
(define-fun same-task () Bool (= task+ task))
(define-fun quietly () Bool (and same-pool same-task alone))
(define-fun reads () Bool (and quietly (gains 0 0)))
(define-fun adds-permits ((n Int)) Bool
  (and (sets-word (state pool) (+ (count pool) n)) (gains n 0) same-task alone))
(define-fun sets-state ((s Int)) Bool (and (sets-word s (count pool)) (gains 0 0) same-task alone))

; The head of the queue may be the followed task, if that is queued, or another.
(define-fun taken () Int (- (queued task) (queued task+)))
(define-fun dequeues () Bool
  (and work (sets-queue (- (length pool) 1) (closed pool)) alone
       (<= 0 taken 1) (<= 0 (queued task+) (length pool+))))
(define-fun evicts ((f Fate)) Bool
  (and dequeues (gains 0 0) (= (fate task+) (ite (= taken 1) f (fate task)))))
(define-fun settles ((f Fate)) Bool
  (and same-pool alone (gains 0 (- mine))
       (= task+ (make-task (ite (> mine 0) f (fate task)) (queued task)))))

; Where it goes next.

(define-fun jumps ((p Place) (s Sequel)) Bool (and (at? me+ p) (then? me+ s)))
(define-fun to ((p Place)) Bool (jumps p (sequel me)))
(define-fun on-to ((p Place)) Bool (and (to p) (for? me+ (why me))))
(define-fun sees-word () Bool
  (and (= (seen-state me+) (state pool+)) (= (seen-none me+) (= (count pool+) 0))))
(define-fun recalls () Bool (= (seen-state me+) (seen-state me)))
(define-fun ends () Bool (jumps Nothing then-return))
(define-fun works-on () Bool (jumps WorkerReadWord then-return))

(define-fun resumes ((s Sequel)) Bool (match s (
  (then-return ends)
  (then-admit (or (jumps Refuse then-return)
                  (and (then? me+ then-admit)
                       (or (at? me+ AdmitCheckQueue) (at? me+ AdmitReadIdle) (at? me+ Offer)
                           (at? me+ FailedReadWord) (at? me+ RefuseReadWord)
                           (and (at? me+ ReserveRead) (for? me+ for-task))))))
  (then-look (jumps SubmitReadWord then-return))
  ; Each failed start adds a TerminateRead, so there may be more than one.
  (then-tidy (or (jumps TerminateRead then-return) (jumps TerminateRead then-tidy)))
  (then-tidy-admit (or (jumps TerminateRead then-admit) (jumps TerminateRead then-tidy-admit)))
  (then-hand-back (and (jumps Evict then-tidy) (for? me+ for-stop)))
  (then-run (jumps TaskDone then-return))
  (then-search (jumps StartSearch then-return))
  (then-leave (ite (searching (holds me+)) (jumps StopSearch then-leave)
                                           (jumps TerminateRead then-end)))
  (then-end (jumps WorkerEnd then-return)))))
(define-fun returns () Bool (resumes (sequel me)))

(define-fun rouses ((s Sequel) (more-carried Int)) Bool
  (and (is-listed peer) (at? peer+ Sleep) (then? peer+ s) same-pool same-task
       (not (will-recheck (attempt peer+)))
       (= (holds peer+) (changed (holds peer) 0 more-carried (searching (holds peer))))))

; Admission.tla

(define-fun do-AdmitReadWord () Bool
  (and (from Nothing) same-pool alone
       (or (and same-task (gains 0 0))
           (and (= (fate task) unborn) (= task+ (make-task pending (queued task))) (gains 0 1)))
       (ite (in RUNNING) (jumps AdmitReadLimits then-admit) (jumps Refuse then-return))))
(define-fun do-AdmitReadLimits () Bool (and (from AdmitReadLimits) reads returns))
(define-fun do-AdmitCheckQueue () Bool (and (from AdmitCheckQueue) reads returns))
(define-fun do-AdmitReadIdle () Bool
  (and (from AdmitReadIdle) reads (ite no-sleeper returns (to ClaimSleeper))))
(define-fun do-ClaimSleeper () Bool
  (and (from ClaimSleeper) locks (rouses then-run mine) (gains 0 (- mine)) ends))
(define-fun do-ClaimNobody () Bool (and (from ClaimSleeper) locks no-sleeper reads returns))
(define-fun do-Offer () Bool
  (and (from Offer)
       (or (and reads returns)
           (and (not (closed pool)) (sets-queue (+ (length pool) 1) false) alone
                (= task+ (make-task (fate task) (+ (queued task) mine))) (gains 0 (- mine))
                (jumps SubmitReadIdle then-look)))))
(define-fun do-SubmitReadIdle () Bool
  (and (from SubmitReadIdle) reads (ite needs-wake (to WakeOne) returns)))
(define-fun begins-look () Bool (and (at? me+ ShortReadLimits) (for? me+ for-queue) sees-word))
(define-fun do-SubmitReadWord () Bool
  (and (from SubmitReadWord) reads begins-look (then? me+ then-return)))
(define-fun do-FailedReadWord () Bool (and (from FailedReadWord) reads returns))
(define-fun do-RefuseReadWord () Bool (and (from RefuseReadWord) reads returns))
(define-fun do-Refuse () Bool (and (from Refuse) (settles refused) ends))

; Permits.tla. The queue always wants at least one worker, so a count of 0 is short of any bound.

(define-fun do-ShortReadLimits () Bool
  (and (from ShortReadLimits) reads
       (or (on-to ShortCheckQueue) (and (not (seen-none me)) returns))))
(define-fun do-ShortCheckQueue () Bool
  (and (from ShortCheckQueue) reads (ite work (on-to ReserveRead) returns)))
(define-fun tries-to-reserve () Bool
  (and reads
       (or (and (in RUNNING) (on-to ReserveCas) sees-word)
           (and (in SHUTDOWN) (not (for? me for-task)) (on-to ReserveCheckQueue) sees-word)
           (and (not (and none (< (state pool) STOP) (is-for-the-queue me))) returns))))
(define-fun do-ReserveRead () Bool (and (from ReserveRead) tries-to-reserve))
(define-fun do-ReserveCheckQueue () Bool
  (and (from ReserveCheckQueue) reads (ite work (and (on-to ReserveCas) recalls) returns)))
(define-fun do-ReserveCas () Bool
  (and (from ReserveCas)
       (or tries-to-reserve
           (and (in (seen-state me)) (adds-permits 1)
                (ite (for? me for-stay) works-on (on-to StartThread))))))
(define-fun do-StartThread () Bool
  (let ((brings (for? me for-task)))
    (and (from StartThread) locks same-pool same-task (gains (- 1) (ite brings (- mine) 0))
         (at? peer Nothing) (at? peer+ WorkerBegin) (then? peer+ (ite brings then-run then-return))
         (= (holds peer+) (changed (holds peer) 1 (ite brings mine 0) false))
         (not (will-recheck (attempt peer+)))
         (ite brings ends (or returns (and (then? me then-return) (to ResizeReadWord)))))))
(define-fun do-StartFails () Bool (and (from StartThread) reads (on-to GiveBack)))
(define-fun do-GiveBack () Bool
  (let ((next (ite (or (then? me then-admit) (then? me then-tidy-admit))
                  then-tidy-admit then-tidy)))
    (and (from GiveBack) (adds-permits (- 1))
         (ite jdk-rule (resumes next)
              (and (then? me+ next)
                   (ite (for? me for-queue) (at? me+ AbandonReadWord) begins-look))))))
(define-fun do-AbandonReadWord () Bool
  (and (from AbandonReadWord) locks reads
       (ite (and none (< (state pool) STOP)) (and (to Evict) (for? me+ for-abandon)) returns)))
(define-fun tries-to-tidy () Bool
  (and reads (ite (and none (in SHUTDOWN)) (and (to TerminateCheckQueue) sees-word)
             (ite (and none (in STOP)) (and (to TidyCas) sees-word) returns))))
(define-fun do-TerminateRead () Bool (and (from TerminateRead) tries-to-tidy))
(define-fun do-TerminateCheckQueue () Bool
  (and (from TerminateCheckQueue) reads
       (ite (and (closed pool) (not work)) (and (to TidyCas) recalls) returns)))
(define-fun do-TidyCas () Bool
  (and (from TidyCas)
       (ite (and none (in (seen-state me))) (and (sets-state TIDYING) (to Terminate))
            tries-to-tidy)))
(define-fun do-Terminate () Bool
  (and (from Terminate) (sets-word TERMINATED 0) (gains 0 0) same-task alone returns))

; Worker.tla

(define-fun do-WorkerBegin () Bool
  (and (from WorkerBegin) reads (ite (then? me then-run) returns works-on)))
(define-fun do-WorkerReadWord () Bool
  (and (or (from WorkerReadWord) (from SearchOrRest)) reads (to WorkerReadLimits)))
(define-fun do-WorkerReadLimits () Bool
  (and (from WorkerReadLimits) reads (or (to Poll) (to RestReadWord))))
(define-fun do-Poll () Bool
  (and (from Poll)
       (ite work
            (and dequeues (= (fate task+) (fate task)) (gains 0 taken)
                 (ite (searching (holds me)) (jumps StopSearch then-run) (resumes then-run)))
            (and reads (or (to SearchOrRest) (to RestReadWord))))))
(define-fun do-TaskDone () Bool (and (from TaskDone) (settles ran) works-on))
(define-fun searches () Bool (and quietly (sets-searching true) works-on))
(define-fun do-StartSearch () Bool (and (or (from StartSearch) (from SearchOrRest)) searches))
(define-fun do-StopSearch () Bool
  (and (from StopSearch) quietly (sets-searching false)
       (ite needs-wake (to RelayCheckQueue) returns)))
(define-fun do-RelayCheckQueue () Bool
  (and (from RelayCheckQueue) reads (ite work (to WakeOne) returns)))
(define-fun do-WakeOne () Bool
  (and (from WakeOne) locks (rouses then-search 0) (gains 0 0) returns))
(define-fun do-WakeNobody () Bool (and (from WakeOne) locks no-sleeper reads returns))
(define-fun do-RestReadWord () Bool
  (and (or (from RestReadWord) (from SearchOrRest)) locks reads sees-word
       (or (to RetireCas) (and (in SHUTDOWN) (to RestCheckQueue)) (and (in RUNNING) (to Park)))))
(define-fun do-RestCheckQueue () Bool
  (and (from RestCheckQueue) reads recalls (to (ite work Park RetireCas))))
(define-fun do-RetireCas () Bool
  (and (from RetireCas)
       (or (and reads (to RestReadWord))
           (and (adds-permits (- 1)) (jumps ShortReadLimits then-leave) (for? me+ for-stay)
                sees-word))))
(define-fun do-Park () Bool
  (and (from Park) quietly (sets-searching false) recalls (to ParkCheckQueue)))
(define-fun do-ParkCheckQueue () Bool
  (and (from ParkCheckQueue) reads
       (ite (or work (distinct (seen-state me) RUNNING)) (to Unpark)
            (or (to Sleep) (to TimedSleep)))))
(define-fun do-Unpark () Bool (and (from Unpark) searches))
(define-fun do-TimeOut () Bool (and (from TimedSleep) locks searches))
(define-fun do-Woken () Bool (and (from Sleep) (not (is-asleep me)) reads returns))
(define-fun do-WorkerEnd () Bool (and (from WorkerEnd) locks reads ends))

; Control.tla

(define-fun target ((s Sequel)) Int (ite (= s then-hand-back) STOP SHUTDOWN))
(define-fun advances ((s Sequel)) Bool
  (and (then? me+ s)
       (ite (< (state pool+) (target s)) (and (at? me+ AdvanceCas) sees-word)
            (at? me+ CloseQueue))))
(define-fun do-ShutdownRead () Bool (and (from Nothing) reads (advances then-tidy)))
(define-fun do-StopRead () Bool (and (from Nothing) reads (advances then-hand-back)))
(define-fun do-AdvanceCas () Bool
  (and (from AdvanceCas) (advances (sequel me))
       (or reads (and (in (seen-state me)) (sets-state (target (sequel me)))))))
(define-fun do-CloseQueue () Bool
  (and (from CloseQueue) (sets-queue (length pool) true) (gains 0 0) same-task alone (to WakeAll)))

; The spec wakes all sleepers at once. Here that is a step for each, and then one to go on.
(define-fun do-WakeAll () Bool
  (and (or (from WakeAll) (from WakeOrCount)) locks
       (or (and (rouses then-search 0) (= me+ me))
           (and no-sleeper reads (ite (then? me then-return) (to ResizeCountQueue) returns)))))
(define-fun do-Evict () Bool
  (and (or (from Evict) (from Nothing))
       (ite (not work) (and reads returns)
       (ite (from Nothing) (and (evicts discarded) (resumes then-tidy))
       (ite (for? me for-stop) (and (evicts handed_back) (on-to Evict))
                               (and (evicts cancelled) (to AbandonReadWord)))))))
(define-fun do-AwaitReturns () Bool (and (from Nothing) locks (in TERMINATED) reads ends))
(define-fun do-SetLimits () Bool
  (and (from Nothing) locks reads (or (to WakeAll) (to WakeOrCount))))
(define-fun do-ResizeCountQueue () Bool
  (and (or (from ResizeCountQueue) (from WakeOrCount)) reads (or ends (to ResizeReadWord))))
(define-fun do-ResizeReadWord () Bool
  (and (from ResizeReadWord) reads begins-look (then? me+ then-return)))
(define-fun do-PrestartReadLimits () Bool
  (and (from Nothing) reads (to ReserveRead) (for? me+ for-prestart)))

; Room.tla and Idle.tla. Nothing of them is kept, so their steps stutter: a thread that waits is at
; Nothing, and each attempt of a submitter that waits for room is a new task.

(define-fun stutters () Bool (and quietly (= me+ me)))
(define-fun do-RoomOfferAll () Bool
  (or stutters (and (from WakeOrCount) reads (to ResizeCountQueue))))
(define-fun do-RoomJoin () Bool stutters)
(define-fun do-RoomWoken () Bool stutters)
(define-fun do-RoomLeave () Bool stutters)
(define-fun do-RoomOffer () Bool stutters)
(define-fun do-RoomTicket () Bool stutters)
(define-fun do-RoomWakeAll () Bool stutters)
(define-fun do-Subscribe () Bool stutters)
(define-fun do-IdleCheckQueue () Bool stutters)
(define-fun do-IdleReadWord () Bool stutters)
(define-fun do-Notified () Bool stutters)
(define-fun do-Notify () Bool stutters)
(define-fun do-NotifyAll () Bool stutters)
