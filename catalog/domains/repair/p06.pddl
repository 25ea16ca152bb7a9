; 25 parts, 11 spares. A strong-cyclic policy exists, but no strong one.
(define (problem repair-06)
  (:domain repair)
  (:objects
    pump1 pump2 pump3 pump4 pump5 valve1 valve2 valve3 valve4 valve5 valve6 valve7 valve8 belt1
    belt2 belt3 belt4 fuse1 fuse2 fuse3 fuse4 fuse5 fuse6 fuse7 fuse8 - part
    pump valve belt fuse - kind
    n0 n1 n2 n3 n4 n5 - count)
  (:init
    (one-less n1 n0) (one-less n2 n1) (one-less n3 n2) (one-less n4 n3) (one-less n5 n4)
    (spares pump n5) (spares valve n2) (spares belt n4) (spares fuse n0) (mendable valve)
    (mendable fuse)
    (is-a pump1 pump) (is-a pump2 pump) (is-a pump3 pump) (is-a pump4 pump) (is-a pump5 pump)
    (is-a valve1 valve) (is-a valve2 valve) (is-a valve3 valve) (is-a valve4 valve)
    (is-a valve5 valve) (is-a valve6 valve) (is-a valve7 valve) (is-a valve8 valve)
    (is-a belt1 belt) (is-a belt2 belt) (is-a belt3 belt) (is-a belt4 belt) (is-a fuse1 fuse)
    (is-a fuse2 fuse) (is-a fuse3 fuse) (is-a fuse4 fuse) (is-a fuse5 fuse) (is-a fuse6 fuse)
    (is-a fuse7 fuse) (is-a fuse8 fuse)
    (suspect pump1) (suspect pump2) (suspect pump3) (suspect pump4) (suspect pump5)
    (suspect valve1) (suspect valve2) (suspect valve3) (suspect valve4) (suspect valve5)
    (suspect valve6) (suspect valve7) (suspect valve8) (suspect belt1) (suspect belt2)
    (suspect belt3) (suspect belt4) (suspect fuse1) (suspect fuse2) (suspect fuse3)
    (suspect fuse4) (suspect fuse5) (suspect fuse6) (suspect fuse7) (suspect fuse8))
  (:goal (and
    (sound pump1) (sound pump2) (sound pump3) (sound pump4) (sound pump5) (sound valve1)
    (sound valve2) (sound valve3) (sound valve4) (sound valve5) (sound valve6) (sound valve7)
    (sound valve8) (sound belt1) (sound belt2) (sound belt3) (sound belt4) (sound fuse1)
    (sound fuse2) (sound fuse3) (sound fuse4) (sound fuse5) (sound fuse6) (sound fuse7)
    (sound fuse8))))
