; SPDX-License-Identifier: MIT
; The ctl word under any number of threads, on real 32-bit vectors. prove_word.py has the theorems.
;
; No thread appears by name. A step is taken by some thread, whose earlier read `seen` may be any
; value at all, however stale. Of the other threads only head counts are kept.

(define-sort Bits () (_ BitVec 32))
(define-fun zero () Bits #x00000000)
(define-fun one () Bits #x00000001)

(define-fun RUNNING () Bits #x00000000)
(define-fun SHUTDOWN () Bits #x00000001)
(define-fun STOP () Bits #x00000002)
(define-fun TIDYING () Bits #x00000003)
(define-fun TERMINATED () Bits #x00000004)

(define-fun mask () Bits #x1FFFFFFF)
(define-fun state ((w Bits)) Bits (bvlshr w (_ bv29 32)))
(define-fun count ((w Bits)) Bits (bvand w mask))
(define-fun with-state ((w Bits) (next Bits)) Bits (bvor (bvshl next (_ bv29 32)) (count w)))

(declare-datatypes () ((State (make-state
  (word Bits)
  (held Bits)       ; permits that threads hold
  (tidying Bits)    ; threads that won TidyCas and have not yet stored TERMINATED
  (hooks Bits)))))  ; times the hook was entered

(define-fun Init ((s State)) Bool (= s (make-state zero zero zero zero)))

; When a CAS that expects `seen` writes. prove_word.py breaks it for one action at a time.
(declare-const broken String)
(define-fun wins ((action String) (s State) (seen Bits)) Bool
  (or (= (word s) seen) (= broken action)))

; The actions that write the word. Reads and lost CASes change nothing here.
; `bound` is the limit that the thread read: at most this many, or retire only above this many.

(define-fun ReserveCas ((s State) (t State) (seen Bits) (bound Bits)) Bool
  (and (bvule (state seen) SHUTDOWN) (bvult (count seen) bound) (bvult (count seen) mask)
       (wins "ReserveCas" s seen)
       (= t (make-state (bvadd seen one) (bvadd (held s) one) (tidying s) (hooks s)))))

(define-fun GiveBack ((s State) (t State) (seen Bits) (bound Bits)) Bool
  (and (bvugt (held s) zero)
       (= t (make-state (bvsub (word s) one) (bvsub (held s) one) (tidying s) (hooks s)))))

(define-fun RetireCas ((s State) (t State) (seen Bits) (bound Bits)) Bool
  (and (bvugt (held s) zero) (bvugt (count seen) bound)
       (wins "RetireCas" s seen)
       (= t (make-state (bvsub seen one) (bvsub (held s) one) (tidying s) (hooks s)))))

(define-fun advance ((s State) (t State) (seen Bits) (target Bits)) Bool
  (and (bvult (state seen) target)
       (wins "AdvanceCas" s seen)
       (= t (make-state (with-state seen target) (held s) (tidying s) (hooks s)))))

(define-fun AdvanceCas ((s State) (t State) (seen Bits) (bound Bits)) Bool
  (or (advance s t seen SHUTDOWN) (advance s t seen STOP)))

; The winner enters the hook next, so the hook is counted here.
(define-fun TidyCas ((s State) (t State) (seen Bits) (bound Bits)) Bool
  (and (or (= (state seen) SHUTDOWN) (= (state seen) STOP)) (= (count seen) zero)
       (wins "TidyCas" s seen)
       (= t (make-state (with-state seen TIDYING) (held s)
                        (bvadd (tidying s) one) (bvadd (hooks s) one)))))

(define-fun Terminate ((s State) (t State) (seen Bits) (bound Bits)) Bool
  (and (bvugt (tidying s) zero)
       (= t (make-state (with-state zero TERMINATED) (held s) (bvsub (tidying s) one) (hooks s)))))

; The inductive invariant.
(define-fun Inv ((s State)) Bool
  (let ((now (state (word s))))
    (and (bvule now TERMINATED)
         (= (count (word s)) (held s))
         (=> (bvuge now TIDYING) (= (held s) zero))
         (= (tidying s) (ite (= now TIDYING) one zero))
         (= (hooks s) (ite (bvuge now TIDYING) one zero)))))

; The promises, each about one step from s to t.

(define-fun StateRises ((s State) (t State)) Bool
  (let ((from (state (word s))) (to (state (word t))) (empty (= (count (word s)) zero)))
    (or (= from to)
        (and (= from RUNNING) (= to SHUTDOWN))
        (and (or (= from RUNNING) (= from SHUTDOWN)) (= to STOP))
        (and (or (= from SHUTDOWN) (= from STOP)) (= to TIDYING) empty)
        (and (= from TIDYING) (= to TERMINATED)))))

(define-fun CountExact ((s State) (t State)) Bool
  (and (= (count (word t)) (held t))
       (=> (distinct (held s) (held t)) (= (state (word s)) (state (word t))))))

(define-fun WithinMax ((s State) (t State) (bound Bits) (retiring Bool)) Bool
  (and (=> (bvugt (held t) (held s)) (bvult (held s) bound))
       (=> retiring (bvugt (held s) bound))))

(define-fun HookOnce ((s State) (t State)) Bool
  (and (bvule (hooks t) one)
       (=> (= (state (word t)) TERMINATED) (= (hooks t) one))))
