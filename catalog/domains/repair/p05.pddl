; 12 parts, 12 spares. A strong policy exists.
(define (problem repair-05)
  (:domain repair)
  (:objects
    pump1 pump2 pump3 pump4 valve1 valve2 valve3 valve4 belt1 belt2 belt3 belt4 - part
    pump valve belt - kind
    n0 n1 n2 n3 n4 - count)
  (:init
    (one-less n1 n0) (one-less n2 n1) (one-less n3 n2) (one-less n4 n3)
    (spares pump n4) (spares valve n4) (spares belt n4) (mendable valve)
    (is-a pump1 pump) (is-a pump2 pump) (is-a pump3 pump) (is-a pump4 pump) (is-a valve1 valve)
    (is-a valve2 valve) (is-a valve3 valve) (is-a valve4 valve) (is-a belt1 belt)
    (is-a belt2 belt) (is-a belt3 belt) (is-a belt4 belt)
    (suspect pump1) (suspect pump2) (suspect pump3) (suspect pump4) (suspect valve1)
    (suspect valve2) (suspect valve3) (suspect valve4) (suspect belt1) (suspect belt2)
    (suspect belt3) (suspect belt4))
  (:goal (and
    (sound pump1) (sound pump2) (sound pump3) (sound pump4) (sound valve1) (sound valve2)
    (sound valve3) (sound valve4) (sound belt1) (sound belt2) (sound belt3) (sound belt4))))
