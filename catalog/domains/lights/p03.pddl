; 3 by 4 lamps, scrambled by 6 presses.
(define (problem lights-03)
  (:domain lights)
  (:objects
    a1 a2 a3 a4 b1 b2 b3 b4 c1 c2 c3 c4 - lamp)
  (:init
    (beside a1 a2) (beside a1 b1) (beside a2 a1) (beside a2 a3) (beside a2 b2) (beside a3 a2)
    (beside a3 a4) (beside a3 b3) (beside a4 a3) (beside a4 b4) (beside b1 a1) (beside b1 b2)
    (beside b1 c1) (beside b2 a2) (beside b2 b1) (beside b2 b3) (beside b2 c2) (beside b3 a3)
    (beside b3 b2) (beside b3 b4) (beside b3 c3) (beside b4 a4) (beside b4 b3) (beside b4 c4)
    (beside c1 b1) (beside c1 c2) (beside c2 b2) (beside c2 c1) (beside c2 c3) (beside c3 b3)
    (beside c3 c2) (beside c3 c4) (beside c4 b4) (beside c4 c3)
    (lit a1) (lit b1) (lit b2) (lit b4) (lit c1) (lit c2) (lit c3))
  (:goal (forall (?l - lamp) (not (lit ?l)))))
