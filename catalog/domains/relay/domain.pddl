; Messages must reach their stations, each of which stores one at a time. A cable always
; delivers, a radio link may need another try, and a flare may lose the message for good.
(define (domain relay)
  (:requirements :strips :typing :non-deterministic)
  (:types station message)
  (:predicates
    (cable ?from ?to - station)
    (radio ?from ?to - station)
    (in-sight ?from ?to - station)
    (stored ?m - message ?s - station)
    (idle ?s - station))

  (:action wire
    :parameters (?m - message ?from ?to - station)
    :precondition (and (stored ?m ?from) (idle ?to) (cable ?from ?to))
    :effect (and (not (stored ?m ?from)) (idle ?from) (stored ?m ?to) (not (idle ?to))))

  (:action broadcast
    :parameters (?m - message ?from ?to - station)
    :precondition (and (stored ?m ?from) (idle ?to) (radio ?from ?to))
    :effect (oneof (and (not (stored ?m ?from)) (idle ?from) (stored ?m ?to) (not (idle ?to)))
                   (and)))

  (:action flare
    :parameters (?m - message ?from ?to - station)
    :precondition (and (stored ?m ?from) (idle ?to) (in-sight ?from ?to))
    :effect (and (not (stored ?m ?from)) (idle ?from)
                 (oneof (and (stored ?m ?to) (not (idle ?to)))
                        (and)))))
