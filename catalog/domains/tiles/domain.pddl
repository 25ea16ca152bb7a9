; Numbered tiles slide into the one gap of a board.
(define (domain tiles)
  (:requirements :strips :typing)
  (:types tile square)
  (:predicates (covers ?t - tile ?s - square) (gap ?s - square) (beside ?a ?b - square))
  (:action slide
    :parameters (?t - tile ?from ?to - square)
    :precondition (and (covers ?t ?from) (gap ?to) (beside ?from ?to))
    :effect (and (not (covers ?t ?from)) (not (gap ?to)) (covers ?t ?to) (gap ?from))))
