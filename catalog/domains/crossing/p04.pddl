; 5 gaps to cross, 2 over rapids, 5 planks. A strong policy exists.
(define (problem crossing-04)
  (:domain crossing)
  (:objects
    stone1a stone1b stone2a stone2b stone3a stone3b stone4a stone4b - spot
    plank1 plank2 plank3 plank4 plank5 - plank)
  (:init
    (at near-bank)
    (gap near-bank stone1a) (gap near-bank stone1b) (gap stone1a stone2a) (gap stone1a stone2b)
    (gap stone1b stone2b) (gap stone2a stone3a) (gap stone2a stone3b) (gap stone2b stone3b)
    (gap stone3a stone4a) (gap stone3a stone4b) (gap stone3b stone4b) (gap stone4a far-bank)
    (gap stone4b far-bank)
    (rapids stone1a stone2a) (rapids stone1a stone2b) (rapids stone1b stone2b)
    (rapids stone3a stone4a) (rapids stone3a stone4b) (rapids stone3b stone4b)
    (lies plank1 near-bank) (lies plank2 near-bank) (lies plank3 stone1a) (lies plank4 stone2a)
    (lies plank5 stone2a))
  (:goal (at far-bank)))
