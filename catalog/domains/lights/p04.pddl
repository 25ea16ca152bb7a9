; 4 by 4 lamps, scrambled by 7 presses.
(define (problem lights-04)
  (:domain lights)
  (:objects
    a1 a2 a3 a4 b1 b2 b3 b4 c1 c2 c3 c4 d1 d2 d3 d4 - lamp)
  (:init
    (beside a1 a2) (beside a1 b1) (beside a2 a1) (beside a2 a3) (beside a2 b2) (beside a3 a2)
    (beside a3 a4) (beside a3 b3) (beside a4 a3) (beside a4 b4) (beside b1 a1) (beside b1 b2)
    (beside b1 c1) (beside b2 a2) (beside b2 b1) (beside b2 b3) (beside b2 c2) (beside b3 a3)
    (beside b3 b2) (beside b3 b4) (beside b3 c3) (beside b4 a4) (beside b4 b3) (beside b4 c4)
    (beside c1 b1) (beside c1 c2) (beside c1 d1) (beside c2 b2) (beside c2 c1) (beside c2 c3)
    (beside c2 d2) (beside c3 b3) (beside c3 c2) (beside c3 c4) (beside c3 d3) (beside c4 b4)
    (beside c4 c3) (beside c4 d4) (beside d1 c1) (beside d1 d2) (beside d2 c2) (beside d2 d1)
    (beside d2 d3) (beside d3 c3) (beside d3 d2) (beside d3 d4) (beside d4 c4) (beside d4 d3)
    (lit a3) (lit b1) (lit b2) (lit b3) (lit b4) (lit c1) (lit c4) (lit d3))
  (:goal (forall (?l - lamp) (not (lit ?l)))))
