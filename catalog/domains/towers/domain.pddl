; Discs move one at a time between three pegs, and never onto a smaller disc.
(define (domain towers)
  (:requirements :strips :typing)
  (:types base - object disc - base)
  (:predicates (rests ?d - disc ?b - base) (free ?b - base) (carries ?b - base ?d - disc))
  (:action shift
    :parameters (?d - disc ?from ?to - base)
    :precondition (and (rests ?d ?from) (free ?d) (free ?to) (carries ?to ?d))
    :effect (and (not (rests ?d ?from)) (not (free ?to)) (rests ?d ?to) (free ?from))))
