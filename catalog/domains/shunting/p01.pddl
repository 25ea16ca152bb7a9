; 3 wagons.
(define (problem shunting-01)
  (:domain shunting)
  (:objects
    w1 w2 w3 - wagon
    stop1 stop2 stop3 - buffer)
  (:init
    (against w3 stop1) (outermost w3)
    (against w2 stop2) (against w1 w2) (outermost w1)
    (outermost stop3))
  (:goal (and
    (against w1 stop1) (against w2 w1) (against w3 w2))))
