; 3 gaps to cross, 1 over rapids, 3 planks. A strong policy exists.
(define (problem crossing-01)
  (:domain crossing)
  (:objects
    stone1a stone2a - spot
    plank1 plank2 plank3 - plank)
  (:init
    (at near-bank)
    (gap near-bank stone1a) (gap stone1a stone2a) (gap stone2a far-bank)
    (rapids stone1a stone2a)
    (lies plank1 near-bank) (lies plank2 near-bank) (lies plank3 stone1a))
  (:goal (at far-bank)))
