; 3 messages, 2 by 4 stations. Only a weak policy exists.
(define (problem relay-03)
  (:domain relay)
  (:objects
    a1 a2 a3 a4 b1 b2 b3 b4 - station
    m1 m2 m3 - message)
  (:init
    (cable a1 b1) (cable b1 a1) (cable a1 a2) (cable a2 a1) (cable a2 b2) (cable b2 a2)
    (cable a3 b3) (cable b3 a3) (cable a3 a4) (cable a4 a3) (cable a4 b4) (cable b4 a4)
    (cable b1 b2) (cable b2 b1) (cable b3 b4) (cable b4 b3)
    (in-sight a2 a3) (in-sight a3 a2) (in-sight b2 b3) (in-sight b3 b2)
    (stored m1 a4) (stored m2 b1) (stored m3 b3)
    (idle a1) (idle a2) (idle a3) (idle b2) (idle b4))
  (:goal (and
    (stored m1 a1) (stored m2 b4) (stored m3 b2))))
