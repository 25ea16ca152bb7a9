; 10 wagons.
(define (problem shunting-05)
  (:domain shunting)
  (:objects
    w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 - wagon
    stop1 stop2 stop3 - buffer)
  (:init
    (against w4 stop1) (against w2 w4) (against w1 w2) (against w7 w1) (against w10 w7)
    (outermost w10)
    (against w9 stop2) (against w8 w9) (against w6 w8) (outermost w6)
    (against w3 stop3) (against w5 w3) (outermost w5))
  (:goal (and
    (against w1 stop1) (against w2 w1) (against w3 w2) (against w4 w3) (against w5 w4)
    (against w6 w5) (against w7 w6) (against w8 w7) (against w9 w8) (against w10 w9))))
