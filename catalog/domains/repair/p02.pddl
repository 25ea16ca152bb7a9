; 4 parts, 3 spares. A strong-cyclic policy exists, but no strong one.
(define (problem repair-02)
  (:domain repair)
  (:objects
    pump1 pump2 valve1 valve2 - part
    pump valve - kind
    n0 n1 n2 - count)
  (:init
    (one-less n1 n0) (one-less n2 n1)
    (spares pump n2) (spares valve n1) (mendable valve)
    (is-a pump1 pump) (is-a pump2 pump) (is-a valve1 valve) (is-a valve2 valve)
    (suspect pump1) (suspect pump2) (suspect valve1) (suspect valve2))
  (:goal (and
    (sound pump1) (sound pump2) (sound valve1) (sound valve2))))
