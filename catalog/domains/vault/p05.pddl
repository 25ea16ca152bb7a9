; 26 rooms, 9 gems, 11 locked doors, 8 keys.
(define (problem vault-05)
  (:domain vault)
  (:objects
    hall room1 room2 room3 room4 room5 room6 room7 room8 room9 room10 room11 room12 room13 room14
    room15 room16 room17 room18 room19 room20 room21 room22 room23 room24 room25 - room
    door1 door2 door3 door4 door5 door6 door7 door8 door9 door10 door11 door12 door13 door14
    door15 door16 door17 door18 door19 door20 door21 door22 door23 door24 door25 door26 door27
    door28 - door
    red green blue - colour
    key1 key2 key3 key4 key5 key6 key7 key8 - key
    gem1 gem2 gem3 gem4 gem5 gem6 gem7 gem8 gem9 - gem)
  (:init
    (inside hall)
    (joins door1 hall room1) (joins door2 hall room2) (joins door3 room1 room3)
    (joins door4 room1 room4) (joins door5 room4 room5) (joins door6 room2 room6)
    (joins door7 room4 room7) (joins door8 room4 room8) (joins door9 room6 room9)
    (joins door10 room7 room10) (joins door11 room7 room11) (joins door12 room9 room12)
    (joins door13 room12 room13) (joins door14 room10 room14) (joins door15 room11 room15)
    (joins door16 room13 room16) (joins door17 room14 room17) (joins door18 room16 room18)
    (joins door19 room16 room19) (joins door20 room17 room20) (joins door21 room18 room21)
    (joins door22 room18 room22) (joins door23 room20 room23) (joins door24 room21 room24)
    (joins door25 room23 room25) (joins door26 room2 room10) (joins door27 room19 room18)
    (joins door28 room19 room21)
    (locked door2) (lock-colour door2 red) (locked door9) (lock-colour door9 green)
    (locked door10) (lock-colour door10 green) (locked door13) (lock-colour door13 red)
    (locked door16) (lock-colour door16 red) (locked door18) (lock-colour door18 green)
    (locked door21) (lock-colour door21 green) (locked door22) (lock-colour door22 green)
    (locked door26) (lock-colour door26 green) (locked door27) (lock-colour door27 red)
    (locked door28) (lock-colour door28 blue)
    (key-colour key1 red) (lies key1 room1) (key-colour key2 green) (lies key2 room4)
    (key-colour key3 green) (lies key3 room2) (key-colour key4 red) (lies key4 room2)
    (key-colour key5 red) (lies key5 room5) (key-colour key6 green) (lies key6 room6)
    (key-colour key7 green) (lies key7 room9) (key-colour key8 green) (lies key8 room13)
    (lies gem1 room25) (lies gem2 room24) (lies gem3 room22) (lies gem4 room19) (lies gem5 room15)
    (lies gem6 room8) (lies gem7 room5) (lies gem8 room3) (lies gem9 room11))
  (:goal (and (inside hall) (forall (?g - gem) (carried ?g)))))
