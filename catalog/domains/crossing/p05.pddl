; 8 gaps to cross, 3 over rapids, 3 planks. A strong-cyclic policy exists, but no strong one.
(define (problem crossing-05)
  (:domain crossing)
  (:objects
    stone1a stone1b stone2a stone2b stone3a stone3b stone4a stone4b stone5a stone5b stone6a
    stone6b stone7a stone7b - spot
    plank1 plank2 plank3 - plank)
  (:init
    (at near-bank)
    (gap near-bank stone1a) (gap near-bank stone1b) (gap stone1a stone2a) (gap stone1a stone2b)
    (gap stone1b stone2b) (gap stone2a stone3a) (gap stone2a stone3b) (gap stone2b stone3b)
    (gap stone3a stone4a) (gap stone3a stone4b) (gap stone3b stone4b) (gap stone4a stone5a)
    (gap stone4a stone5b) (gap stone4b stone5b) (gap stone5a stone6a) (gap stone5a stone6b)
    (gap stone5b stone6b) (gap stone6a stone7a) (gap stone6a stone7b) (gap stone6b stone7b)
    (gap stone7a far-bank) (gap stone7b far-bank)
    (rapids stone2a stone3a) (rapids stone2a stone3b) (rapids stone2b stone3b)
    (rapids stone4a stone5a) (rapids stone4a stone5b) (rapids stone4b stone5b)
    (rapids stone6a stone7a) (rapids stone6a stone7b) (rapids stone6b stone7b)
    (lies plank1 stone2a) (lies plank2 stone4a) (lies plank3 stone6a))
  (:goal (at far-bank)))
