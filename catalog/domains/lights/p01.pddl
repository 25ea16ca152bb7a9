; 2 by 2 lamps, scrambled by 2 presses.
(define (problem lights-01)
  (:domain lights)
  (:objects
    a1 a2 b1 b2 - lamp)
  (:init
    (beside a1 a2) (beside a1 b1) (beside a2 a1) (beside a2 b2) (beside b1 a1) (beside b1 b2)
    (beside b2 a2) (beside b2 b1)
    (lit a2) (lit b1))
  (:goal (forall (?l - lamp) (not (lit ?l)))))
