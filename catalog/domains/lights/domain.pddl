; Pressing a lamp toggles it and its neighbours. All lamps must end up dark.
(define (domain lights)
  (:requirements :adl)
  (:types lamp)
  (:predicates
    (lit ?l - lamp)
    (beside ?a ?b - lamp))

  (:action press
    :parameters (?l - lamp)
    :effect (forall (?m - lamp)
              (and (when (and (or (= ?m ?l) (beside ?l ?m)) (lit ?m))
                         (not (lit ?m)))
                   (when (and (or (= ?m ?l) (beside ?l ?m)) (not (lit ?m)))
                         (lit ?m))))))
