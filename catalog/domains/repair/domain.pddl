; Each part of a stalled machine must be inspected, and may turn out to be broken. A spare of
; the right kind always helps. Mending works only for some kinds, and may take any number of tries.
(define (domain repair)
  (:requirements :strips :typing :non-deterministic)
  (:types part kind count)
  (:predicates
    (is-a ?p - part ?k - kind)
    (mendable ?k - kind)
    (spares ?k - kind ?n - count)
    (one-less ?n ?m - count)
    (suspect ?p - part)
    (broken ?p - part)
    (sound ?p - part))

  (:action inspect
    :parameters (?p - part)
    :precondition (suspect ?p)
    :effect (and (not (suspect ?p)) (oneof (sound ?p) (broken ?p))))

  (:action replace
    :parameters (?p - part ?k - kind ?n ?m - count)
    :precondition (and (broken ?p) (is-a ?p ?k) (spares ?k ?n) (one-less ?n ?m))
    :effect (and (not (broken ?p)) (sound ?p) (not (spares ?k ?n)) (spares ?k ?m)))

  (:action mend
    :parameters (?p - part ?k - kind)
    :precondition (and (broken ?p) (is-a ?p ?k) (mendable ?k))
    :effect (oneof (and (not (broken ?p)) (sound ?p))
                   (and))))
