; Wagons stand in dead-end sidings, each behind a buffer stop. An engine moves the outermost
; wagon of one siding to another, until the train is made up in the right order.
(define (domain shunting)
  (:requirements :strips :typing :equality :negative-preconditions)
  (:types stock - object
          wagon buffer - stock)
  (:predicates
    (against ?w - wagon ?inner - stock)
    (outermost ?s - stock))

  (:action shunt
    :parameters (?w - wagon ?from ?to - stock)
    :precondition (and (outermost ?w) (against ?w ?from) (outermost ?to) (not (= ?w ?to)))
    :effect (and (not (against ?w ?from)) (outermost ?from)
                 (against ?w ?to) (not (outermost ?to)))))
