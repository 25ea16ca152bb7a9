; A hiker crosses a river from stone to stone. A jump over calm water can end in a swim back to
; the near bank; a jump over rapids can end the hike. A plank makes a gap safe, but planks are
; few, are carried one at a time, and stay where they are laid.
(define (domain crossing)
  (:requirements :strips :typing :negative-preconditions :non-deterministic)
  (:types spot plank)
  (:constants near-bank far-bank - spot)
  (:predicates
    (at ?s - spot)
    (gap ?from ?to - spot)
    (rapids ?from ?to - spot)
    (bridged ?from ?to - spot)
    (lies ?p - plank ?s - spot)
    (carrying))

  (:action walk
    :parameters (?from ?to - spot)
    :precondition (and (at ?from) (bridged ?from ?to))
    :effect (and (not (at ?from)) (at ?to)))

  (:action jump-calm-water
    :parameters (?from ?to - spot)
    :precondition (and (at ?from) (gap ?from ?to) (not (rapids ?from ?to)) (not (carrying)))
    :effect (and (not (at ?from)) (oneof (at ?to) (at near-bank))))

  (:action jump-rapids
    :parameters (?from ?to - spot)
    :precondition (and (at ?from) (rapids ?from ?to) (not (carrying)))
    :effect (and (not (at ?from)) (oneof (at ?to) (and))))

  (:action lift-plank
    :parameters (?p - plank ?s - spot)
    :precondition (and (at ?s) (lies ?p ?s) (not (carrying)))
    :effect (and (not (lies ?p ?s)) (carrying)))

  (:action lay-plank
    :parameters (?from ?to - spot)
    :precondition (and (at ?from) (gap ?from ?to) (carrying))
    :effect (and (not (carrying)) (bridged ?from ?to) (bridged ?to ?from))))
