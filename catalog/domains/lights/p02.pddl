; 3 by 3 lamps, scrambled by 4 presses.
(define (problem lights-02)
  (:domain lights)
  (:objects
    a1 a2 a3 b1 b2 b3 c1 c2 c3 - lamp)
  (:init
    (beside a1 a2) (beside a1 b1) (beside a2 a1) (beside a2 a3) (beside a2 b2) (beside a3 a2)
    (beside a3 b3) (beside b1 a1) (beside b1 b2) (beside b1 c1) (beside b2 a2) (beside b2 b1)
    (beside b2 b3) (beside b2 c2) (beside b3 a3) (beside b3 b2) (beside b3 c3) (beside c1 b1)
    (beside c1 c2) (beside c2 b2) (beside c2 c1) (beside c2 c3) (beside c3 b3) (beside c3 c2)
    (lit a2) (lit b1) (lit b2) (lit c2) (lit c3))
  (:goal (forall (?l - lamp) (not (lit ?l)))))
