(define (domain example)
  (:requirements :strips :typing)
  (:types place)
  (:predicates (at ?p - place) (road ?from ?to - place))
  (:action move
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (road ?from ?to))
    :effect (and (not (at ?from)) (at ?to))))
