; 7 wagons.
(define (problem shunting-04)
  (:domain shunting)
  (:objects
    w1 w2 w3 w4 w5 w6 w7 - wagon
    stop1 stop2 stop3 - buffer)
  (:init
    (against w6 stop1) (against w5 w6) (against w7 w5) (against w2 w7) (outermost w2)
    (against w4 stop2) (against w3 w4) (outermost w3)
    (against w1 stop3) (outermost w1))
  (:goal (and
    (against w1 stop1) (against w2 w1) (against w3 w2) (against w4 w3) (against w5 w4)
    (against w6 w5) (against w7 w6))))
