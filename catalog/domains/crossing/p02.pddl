; 3 gaps to cross, 1 over rapids, 1 plank. A strong-cyclic policy exists, but no strong one.
(define (problem crossing-02)
  (:domain crossing)
  (:objects
    stone1a stone2a - spot
    plank1 - plank)
  (:init
    (at near-bank)
    (gap near-bank stone1a) (gap stone1a stone2a) (gap stone2a far-bank)
    (rapids stone1a stone2a)
    (lies plank1 stone1a))
  (:goal (at far-bank)))
