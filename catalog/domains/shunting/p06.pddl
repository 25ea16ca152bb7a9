; 30 wagons.
(define (problem shunting-06)
  (:domain shunting)
  (:objects
    w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 w16 w17 w18 w19 w20 w21 w22 w23 w24 w25 w26
    w27 w28 w29 w30 - wagon
    stop1 stop2 stop3 - buffer)
  (:init
    (against w18 stop1) (against w10 w18) (against w24 w10) (against w8 w24) (against w21 w8)
    (against w11 w21) (against w5 w11) (against w3 w5) (against w26 w3) (outermost w26)
    (against w17 stop2) (against w20 w17) (against w28 w20) (against w6 w28) (against w15 w6)
    (against w14 w15) (against w13 w14) (against w30 w13) (against w29 w30) (against w19 w29)
    (outermost w19)
    (against w23 stop3) (against w7 w23) (against w4 w7) (against w22 w4) (against w12 w22)
    (against w1 w12) (against w2 w1) (against w9 w2) (against w25 w9) (against w16 w25)
    (against w27 w16) (outermost w27))
  (:goal (and
    (against w1 stop1) (against w2 w1) (against w3 w2) (against w4 w3) (against w5 w4)
    (against w6 w5) (against w7 w6) (against w8 w7) (against w9 w8) (against w10 w9)
    (against w11 w10) (against w12 w11) (against w13 w12) (against w14 w13) (against w15 w14)
    (against w16 w15) (against w17 w16) (against w18 w17) (against w19 w18) (against w20 w19)
    (against w21 w20) (against w22 w21) (against w23 w22) (against w24 w23) (against w25 w24)
    (against w26 w25) (against w27 w26) (against w28 w27) (against w29 w28) (against w30 w29))))
