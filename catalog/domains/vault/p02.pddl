; 7 rooms, 2 gems, 2 locked doors, 1 key: unsolvable.
(define (problem vault-02)
  (:domain vault)
  (:objects
    hall room1 room2 room3 room4 room5 room6 - room
    door1 door2 door3 door4 door5 door6 - door
    red green blue - colour
    key1 - key
    gem1 gem2 - gem)
  (:init
    (inside hall)
    (joins door1 hall room1) (joins door2 room1 room2) (joins door3 room2 room3)
    (joins door4 room2 room4) (joins door5 room3 room5) (joins door6 room3 room6)
    (locked door2) (lock-colour door2 red) (locked door6) (lock-colour door6 red)
    (key-colour key1 red) (lies key1 hall)
    (lies gem1 room2) (lies gem2 room6))
  (:goal (and (inside hall) (forall (?g - gem) (carried ?g)))))
