(define (problem tiles-03)
  (:domain tiles)
  (:objects
    t1 t2 t3 t4 t5 t6 t7 t8 - tile a1 b1 c1 a2 b2 c2 a3 b3 c3 - square)
  (:init
    (covers t4 a1) (covers t5 b1) (covers t3 a2) (covers t7 b2) (covers t8 c2) (covers t2 a3)
    (covers t6 b3) (covers t1 c3) (gap c1) (beside a1 b1) (beside a1 a2) (beside b1 a1)
    (beside b1 c1) (beside b1 b2) (beside c1 b1) (beside c1 c2) (beside a2 a1) (beside a2 b2)
    (beside a2 a3) (beside b2 b1) (beside b2 a2) (beside b2 c2) (beside b2 b3) (beside c2 c1)
    (beside c2 b2) (beside c2 c3) (beside a3 a2) (beside a3 b3) (beside b3 b2) (beside b3 a3)
    (beside b3 c3) (beside c3 c2) (beside c3 b3))
  (:goal (and
    (covers t1 a1) (covers t2 b1) (covers t3 c1) (covers t4 a2) (covers t5 b2) (covers t6 c2)
    (covers t7 a3) (covers t8 b3))))
