; Fetch every gem and get back out. A key opens any door of its colour but stays in the lock,
; so opening the wrong door can make the task impossible.
(define (domain vault)
  (:requirements :adl)
  (:types room door colour item - object
          key gem - item)
  (:predicates
    (inside ?r - room)
    (joins ?d - door ?a ?b - room)
    (locked ?d - door)
    (lock-colour ?d - door ?c - colour)
    (key-colour ?k - key ?c - colour)
    (lies ?i - item ?r - room)
    (carried ?i - item))

  (:action walk
    :parameters (?from ?to - room)
    :precondition (and (inside ?from)
                       (exists (?d - door)
                         (and (or (joins ?d ?from ?to) (joins ?d ?to ?from))
                              (not (locked ?d)))))
    :effect (and (not (inside ?from)) (inside ?to)))

  (:action take
    :parameters (?i - item ?r - room)
    :precondition (and (inside ?r) (lies ?i ?r))
    :effect (and (not (lies ?i ?r)) (carried ?i)))

  (:action unlock
    :parameters (?d - door ?k - key ?c - colour ?a ?b - room)
    :precondition (and (joins ?d ?a ?b) (or (inside ?a) (inside ?b)) (locked ?d)
                       (carried ?k) (key-colour ?k ?c) (lock-colour ?d ?c))
    :effect (and (not (locked ?d)) (not (carried ?k)))))
