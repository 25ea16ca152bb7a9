; 2 parts, 2 spares. A strong policy exists.
(define (problem repair-01)
  (:domain repair)
  (:objects
    pump1 pump2 - part
    pump - kind
    n0 n1 n2 - count)
  (:init
    (one-less n1 n0) (one-less n2 n1)
    (spares pump n2)
    (is-a pump1 pump) (is-a pump2 pump)
    (suspect pump1) (suspect pump2))
  (:goal (and
    (sound pump1) (sound pump2))))
