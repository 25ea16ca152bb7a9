; 2 messages, 2 by 2 stations. A strong policy exists.
(define (problem relay-01)
  (:domain relay)
  (:objects
    a1 a2 b1 b2 - station
    m1 m2 - message)
  (:init
    (cable a1 b1) (cable b1 a1) (cable a1 a2) (cable a2 a1) (cable a2 b2) (cable b2 a2)
    (cable b1 b2) (cable b2 b1)
    (stored m1 a2) (stored m2 b1)
    (idle a1) (idle b2))
  (:goal (and
    (stored m1 a1) (stored m2 b2))))
