; 3 gaps to cross, 2 over rapids, 1 plank. Only a weak policy exists.
(define (problem crossing-03)
  (:domain crossing)
  (:objects
    stone1a stone2a - spot
    plank1 - plank)
  (:init
    (at near-bank)
    (gap near-bank stone1a) (gap stone1a stone2a) (gap stone2a far-bank)
    (rapids near-bank stone1a) (rapids stone2a far-bank)
    (lies plank1 near-bank))
  (:goal (at far-bank)))
