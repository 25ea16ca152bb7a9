(define (problem towers-03)
  (:domain towers)
  (:objects
    left middle right - base d1 d2 d3 d4 d5 d6 - disc)
  (:init
    (rests d1 d2) (rests d2 d3) (rests d3 d4) (rests d4 d5) (rests d5 d6) (rests d6 left)
    (free d1) (free middle) (free right) (carries d2 d1) (carries d3 d1) (carries d4 d1)
    (carries d5 d1) (carries d6 d1) (carries left d1) (carries middle d1) (carries right d1)
    (carries d3 d2) (carries d4 d2) (carries d5 d2) (carries d6 d2) (carries left d2)
    (carries middle d2) (carries right d2) (carries d4 d3) (carries d5 d3) (carries d6 d3)
    (carries left d3) (carries middle d3) (carries right d3) (carries d5 d4) (carries d6 d4)
    (carries left d4) (carries middle d4) (carries right d4) (carries d6 d5) (carries left d5)
    (carries middle d5) (carries right d5) (carries left d6) (carries middle d6)
    (carries right d6))
  (:goal (and
    (rests d1 d2) (rests d2 d3) (rests d3 d4) (rests d4 d5) (rests d5 d6) (rests d6 right))))
