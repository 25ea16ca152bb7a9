(define (problem tiles-04)
  (:domain tiles)
  (:objects
    t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 t11 - tile a1 b1 c1 d1 a2 b2 c2 d2 a3 b3 c3 d3 - square)
  (:init
    (covers t1 a1) (covers t6 b1) (covers t2 c1) (covers t5 d1) (covers t7 b2) (covers t8 c2)
    (covers t10 d2) (covers t3 a3) (covers t4 b3) (covers t9 c3) (covers t11 d3) (gap a2)
    (beside a1 b1) (beside a1 a2) (beside b1 a1) (beside b1 c1) (beside b1 b2) (beside c1 b1)
    (beside c1 d1) (beside c1 c2) (beside d1 c1) (beside d1 d2) (beside a2 a1) (beside a2 b2)
    (beside a2 a3) (beside b2 b1) (beside b2 a2) (beside b2 c2) (beside b2 b3) (beside c2 c1)
    (beside c2 b2) (beside c2 d2) (beside c2 c3) (beside d2 d1) (beside d2 c2) (beside d2 d3)
    (beside a3 a2) (beside a3 b3) (beside b3 b2) (beside b3 a3) (beside b3 c3) (beside c3 c2)
    (beside c3 b3) (beside c3 d3) (beside d3 d2) (beside d3 c3))
  (:goal (and
    (covers t1 a1) (covers t2 b1) (covers t3 c1) (covers t4 d1) (covers t5 a2) (covers t6 b2)
    (covers t7 c2) (covers t8 d2) (covers t9 a3) (covers t10 b3) (covers t11 c3))))
