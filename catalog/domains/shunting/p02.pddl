; 5 wagons.
(define (problem shunting-02)
  (:domain shunting)
  (:objects
    w1 w2 w3 w4 w5 - wagon
    stop1 stop2 stop3 - buffer)
  (:init
    (against w3 stop1) (outermost w3)
    (against w5 stop2) (against w1 w5) (outermost w1)
    (against w2 stop3) (against w4 w2) (outermost w4))
  (:goal (and
    (against w1 stop1) (against w2 w1) (against w3 w2) (against w4 w3) (against w5 w4))))
