; Each part needs a sequence of cuts, each with a certain tool. The lathe holds one tool, and
; mounting one costs far more than a cut, so a cheap plan serves many parts with each mounting.
(define (domain workshop)
  (:requirements :strips :typing :action-costs)
  (:types part tool stage)
  (:predicates
    (next ?before ?after - stage)
    (needs ?p - part ?s - stage ?t - tool)
    (reached ?p - part ?s - stage)
    (mounted ?t - tool)
    (lathe-empty))
  (:functions
    (setup ?t - tool) - number
    (total-cost) - number)

  (:action mount
    :parameters (?t - tool)
    :precondition (lathe-empty)
    :effect (and (not (lathe-empty)) (mounted ?t) (increase (total-cost) (setup ?t))))

  (:action unmount
    :parameters (?t - tool)
    :precondition (mounted ?t)
    :effect (and (not (mounted ?t)) (lathe-empty)))

  (:action cut
    :parameters (?p - part ?t - tool ?before ?after - stage)
    :precondition (and (mounted ?t) (reached ?p ?before) (next ?before ?after)
                       (needs ?p ?after ?t))
    :effect (and (not (reached ?p ?before)) (reached ?p ?after) (increase (total-cost) 1))))
