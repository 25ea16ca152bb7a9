; 4 rooms, 1 gem, 1 locked door, 1 key.
(define (problem vault-01)
  (:domain vault)
  (:objects
    hall room1 room2 room3 - room
    door1 door2 door3 - door
    red green blue - colour
    key1 - key
    gem1 - gem)
  (:init
    (inside hall)
    (joins door1 hall room1) (joins door2 room1 room2) (joins door3 room1 room3)
    (locked door2) (lock-colour door2 red)
    (key-colour key1 red) (lies key1 room1)
    (lies gem1 room3))
  (:goal (and (inside hall) (forall (?g - gem) (carried ?g)))))
