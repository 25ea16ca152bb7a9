(define (problem tiles-05)
  (:domain tiles)
  (:objects
    t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 t11 t12 t13 t14 t15 - tile a1 b1 c1 d1 a2 b2 c2 d2 a3 b3 c3
    d3 a4 b4 c4 d4 - square)
  (:init
    (covers t9 a1) (covers t10 b1) (covers t4 c1) (covers t8 d1) (covers t3 a2) (covers t14 c2)
    (covers t6 d2) (covers t11 a3) (covers t15 b3) (covers t12 c3) (covers t5 d3) (covers t7 a4)
    (covers t13 b4) (covers t1 c4) (covers t2 d4) (gap b2) (beside a1 b1) (beside a1 a2)
    (beside b1 a1) (beside b1 c1) (beside b1 b2) (beside c1 b1) (beside c1 d1) (beside c1 c2)
    (beside d1 c1) (beside d1 d2) (beside a2 a1) (beside a2 b2) (beside a2 a3) (beside b2 b1)
    (beside b2 a2) (beside b2 c2) (beside b2 b3) (beside c2 c1) (beside c2 b2) (beside c2 d2)
    (beside c2 c3) (beside d2 d1) (beside d2 c2) (beside d2 d3) (beside a3 a2) (beside a3 b3)
    (beside a3 a4) (beside b3 b2) (beside b3 a3) (beside b3 c3) (beside b3 b4) (beside c3 c2)
    (beside c3 b3) (beside c3 d3) (beside c3 c4) (beside d3 d2) (beside d3 c3) (beside d3 d4)
    (beside a4 a3) (beside a4 b4) (beside b4 b3) (beside b4 a4) (beside b4 c4) (beside c4 c3)
    (beside c4 b4) (beside c4 d4) (beside d4 d3) (beside d4 c4))
  (:goal (and
    (covers t1 a1) (covers t2 b1) (covers t3 c1) (covers t4 d1) (covers t5 a2) (covers t6 b2)
    (covers t7 c2) (covers t8 d2) (covers t9 a3) (covers t10 b3) (covers t11 c3) (covers t12 d3)
    (covers t13 a4) (covers t14 b4) (covers t15 c4))))
