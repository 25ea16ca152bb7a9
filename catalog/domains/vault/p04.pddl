; 14 rooms, 4 gems, 6 locked doors, 4 keys.
(define (problem vault-04)
  (:domain vault)
  (:objects
    hall room1 room2 room3 room4 room5 room6 room7 room8 room9 room10 room11 room12 room13 - room
    door1 door2 door3 door4 door5 door6 door7 door8 door9 door10 door11 door12 door13 door14
    door15 - door
    red green blue - colour
    key1 key2 key3 key4 - key
    gem1 gem2 gem3 gem4 - gem)
  (:init
    (inside hall)
    (joins door1 hall room1) (joins door2 hall room2) (joins door3 hall room3)
    (joins door4 room3 room4) (joins door5 room3 room5) (joins door6 room4 room6)
    (joins door7 room3 room7) (joins door8 room6 room8) (joins door9 room7 room9)
    (joins door10 room8 room10) (joins door11 room8 room11) (joins door12 room9 room12)
    (joins door13 room11 room13) (joins door14 room4 room10) (joins door15 room13 room5)
    (locked door3) (lock-colour door3 red) (locked door5) (lock-colour door5 red) (locked door6)
    (lock-colour door6 green) (locked door8) (lock-colour door8 red) (locked door14)
    (lock-colour door14 blue) (locked door15) (lock-colour door15 red)
    (key-colour key1 red) (lies key1 hall) (key-colour key2 red) (lies key2 room1)
    (key-colour key3 green) (lies key3 room1) (key-colour key4 red) (lies key4 hall)
    (lies gem1 room13) (lies gem2 room12) (lies gem3 room10) (lies gem4 room5))
  (:goal (and (inside hall) (forall (?g - gem) (carried ?g)))))
