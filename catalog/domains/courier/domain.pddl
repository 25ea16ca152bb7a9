; Parcels cross a town by van and by bike. The van takes any number of parcels but keeps to
; the roads. A bike takes one parcel, and only a bike can use the lanes to the courtyards.
(define (domain courier)
  (:requirements :strips :typing :action-costs)
  (:types place parcel vehicle - object
          van bike - vehicle)
  (:predicates
    (road ?from ?to - place)
    (lane ?from ?to - place)
    (parked ?v - vehicle ?p - place)
    (lies ?x - parcel ?p - place)
    (aboard ?x - parcel ?v - vehicle)
    (basket-free ?b - bike))
  (:functions
    (distance ?from ?to - place) - number
    (total-cost) - number)

  (:action drive
    :parameters (?v - van ?from ?to - place)
    :precondition (and (parked ?v ?from) (road ?from ?to))
    :effect (and (not (parked ?v ?from)) (parked ?v ?to)
                 (increase (total-cost) (distance ?from ?to))))

  (:action ride
    :parameters (?b - bike ?from ?to - place)
    :precondition (and (parked ?b ?from) (lane ?from ?to))
    :effect (and (not (parked ?b ?from)) (parked ?b ?to)
                 (increase (total-cost) (distance ?from ?to))))

  (:action load-van
    :parameters (?x - parcel ?v - van ?p - place)
    :precondition (and (parked ?v ?p) (lies ?x ?p))
    :effect (and (not (lies ?x ?p)) (aboard ?x ?v) (increase (total-cost) 2)))

  (:action unload-van
    :parameters (?x - parcel ?v - van ?p - place)
    :precondition (and (parked ?v ?p) (aboard ?x ?v))
    :effect (and (not (aboard ?x ?v)) (lies ?x ?p) (increase (total-cost) 2)))

  (:action load-bike
    :parameters (?x - parcel ?b - bike ?p - place)
    :precondition (and (parked ?b ?p) (lies ?x ?p) (basket-free ?b))
    :effect (and (not (lies ?x ?p)) (not (basket-free ?b)) (aboard ?x ?b)
                 (increase (total-cost) 1)))

  (:action unload-bike
    :parameters (?x - parcel ?b - bike ?p - place)
    :precondition (and (parked ?b ?p) (aboard ?x ?b))
    :effect (and (not (aboard ?x ?b)) (basket-free ?b) (lies ?x ?p)
                 (increase (total-cost) 1))))
