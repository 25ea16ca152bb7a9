; 4 messages, 3 by 4 stations. A strong policy exists.
(define (problem relay-04)
  (:domain relay)
  (:objects
    a1 a2 a3 a4 b1 b2 b3 b4 c1 c2 c3 c4 - station
    m1 m2 m3 m4 - message)
  (:init
    (cable a1 b1) (cable b1 a1) (cable a1 a2) (cable a2 a1) (cable a2 b2) (cable b2 a2)
    (cable a2 a3) (cable a3 a2) (cable a3 b3) (cable b3 a3) (cable a3 a4) (cable a4 a3)
    (cable a4 b4) (cable b4 a4) (cable b1 c1) (cable c1 b1) (cable b1 b2) (cable b2 b1)
    (cable b2 c2) (cable c2 b2) (cable b2 b3) (cable b3 b2) (cable b3 c3) (cable c3 b3)
    (cable b3 b4) (cable b4 b3) (cable b4 c4) (cable c4 b4) (cable c1 c2) (cable c2 c1)
    (cable c2 c3) (cable c3 c2) (cable c3 c4) (cable c4 c3)
    (stored m1 a4) (stored m2 b1) (stored m3 a2) (stored m4 b3)
    (idle a1) (idle a3) (idle b2) (idle b4) (idle c1) (idle c2) (idle c3) (idle c4))
  (:goal (and
    (stored m1 a1) (stored m2 b4) (stored m3 a3) (stored m4 b2))))
