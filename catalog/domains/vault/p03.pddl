; 10 rooms, 3 gems, 4 locked doors, 3 keys.
(define (problem vault-03)
  (:domain vault)
  (:objects
    hall room1 room2 room3 room4 room5 room6 room7 room8 room9 - room
    door1 door2 door3 door4 door5 door6 door7 door8 door9 door10 - door
    red green blue - colour
    key1 key2 key3 - key
    gem1 gem2 gem3 - gem)
  (:init
    (inside hall)
    (joins door1 hall room1) (joins door2 room1 room2) (joins door3 room2 room3)
    (joins door4 room3 room4) (joins door5 room1 room5) (joins door6 room5 room6)
    (joins door7 room4 room7) (joins door8 room5 room8) (joins door9 room8 room9)
    (joins door10 room6 room2)
    (locked door5) (lock-colour door5 blue) (locked door6) (lock-colour door6 green)
    (locked door8) (lock-colour door8 blue) (locked door10) (lock-colour door10 red)
    (key-colour key1 blue) (lies key1 hall) (key-colour key2 green) (lies key2 room4)
    (key-colour key3 blue) (lies key3 room7)
    (lies gem1 room9) (lies gem2 room7) (lies gem3 room6))
  (:goal (and (inside hall) (forall (?g - gem) (carried ?g)))))
