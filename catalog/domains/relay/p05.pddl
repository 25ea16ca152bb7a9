; 3 messages, 4 by 4 stations. A strong-cyclic policy exists, but no strong one.
(define (problem relay-05)
  (:domain relay)
  (:objects
    a1 a2 a3 a4 b1 b2 b3 b4 c1 c2 c3 c4 d1 d2 d3 d4 - station
    m1 m2 m3 - message)
  (:init
    (cable a1 b1) (cable b1 a1) (cable a1 a2) (cable a2 a1) (cable a2 b2) (cable b2 a2)
    (cable a3 b3) (cable b3 a3) (cable a3 a4) (cable a4 a3) (cable a4 b4) (cable b4 a4)
    (cable b1 c1) (cable c1 b1) (cable b1 b2) (cable b2 b1) (cable b2 c2) (cable c2 b2)
    (cable b3 c3) (cable c3 b3) (cable b3 b4) (cable b4 b3) (cable b4 c4) (cable c4 b4)
    (cable c1 d1) (cable d1 c1) (cable c1 c2) (cable c2 c1) (cable c2 d2) (cable d2 c2)
    (cable c3 d3) (cable d3 c3) (cable c3 c4) (cable c4 c3) (cable c4 d4) (cable d4 c4)
    (cable d1 d2) (cable d2 d1) (cable d3 d4) (cable d4 d3)
    (radio a2 a3) (radio a3 a2) (radio b2 b3) (radio b3 b2) (radio c2 c3) (radio c3 c2)
    (radio d2 d3) (radio d3 d2)
    (stored m1 c1) (stored m2 c4) (stored m3 b2)
    (idle a1) (idle a2) (idle a3) (idle a4) (idle b1) (idle b3) (idle b4) (idle c2) (idle c3)
    (idle d1) (idle d2) (idle d3) (idle d4))
  (:goal (and
    (stored m1 c4) (stored m2 c1) (stored m3 b3))))
