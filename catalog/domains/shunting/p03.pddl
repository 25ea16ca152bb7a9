; 6 wagons.
(define (problem shunting-03)
  (:domain shunting)
  (:objects
    w1 w2 w3 w4 w5 w6 - wagon
    stop1 stop2 stop3 - buffer)
  (:init
    (against w4 stop1) (against w5 w4) (outermost w5)
    (against w2 stop2) (outermost w2)
    (against w1 stop3) (against w3 w1) (against w6 w3) (outermost w6))
  (:goal (and
    (against w1 stop1) (against w2 w1) (against w3 w2) (against w4 w3) (against w5 w4)
    (against w6 w5))))
