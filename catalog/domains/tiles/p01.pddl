(define (problem tiles-01)
  (:domain tiles)
  (:objects
    t1 t2 t3 t4 t5 - tile a1 b1 c1 a2 b2 c2 - square)
  (:init
    (covers t4 a1) (covers t2 c1) (covers t5 a2) (covers t1 b2) (covers t3 c2) (gap b1)
    (beside a1 b1) (beside a1 a2) (beside b1 a1) (beside b1 c1) (beside b1 b2) (beside c1 b1)
    (beside c1 c2) (beside a2 a1) (beside a2 b2) (beside b2 b1) (beside b2 a2) (beside b2 c2)
    (beside c2 c1) (beside c2 b2))
  (:goal (and
    (covers t1 a1) (covers t2 b1) (covers t3 c1) (covers t4 a2) (covers t5 b2))))
