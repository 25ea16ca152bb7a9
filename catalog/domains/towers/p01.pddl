(define (problem towers-01)
  (:domain towers)
  (:objects
    left middle right - base d1 d2 - disc)
  (:init
    (rests d1 d2) (rests d2 left) (free d1) (free middle) (free right) (carries d2 d1)
    (carries left d1) (carries middle d1) (carries right d1) (carries left d2)
    (carries middle d2) (carries right d2))
  (:goal (and
    (rests d1 d2) (rests d2 right))))
