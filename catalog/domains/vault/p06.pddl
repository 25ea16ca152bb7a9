; 50 rooms, 16 gems, 36 locked doors, 22 keys.
(define (problem vault-06)
  (:domain vault)
  (:objects
    hall room1 room2 room3 room4 room5 room6 room7 room8 room9 room10 room11 room12 room13 room14
    room15 room16 room17 room18 room19 room20 room21 room22 room23 room24 room25 room26 room27
    room28 room29 room30 room31 room32 room33 room34 room35 room36 room37 room38 room39 room40
    room41 room42 room43 room44 room45 room46 room47 room48 room49 - room
    door1 door2 door3 door4 door5 door6 door7 door8 door9 door10 door11 door12 door13 door14
    door15 door16 door17 door18 door19 door20 door21 door22 door23 door24 door25 door26 door27
    door28 door29 door30 door31 door32 door33 door34 door35 door36 door37 door38 door39 door40
    door41 door42 door43 door44 door45 door46 door47 door48 door49 door50 door51 door52 door53
    door54 door55 door56 door57 door58 door59 door60 door61 door62 door63 - door
    red green blue - colour
    key1 key2 key3 key4 key5 key6 key7 key8 key9 key10 key11 key12 key13 key14 key15 key16 key17
    key18 key19 key20 key21 key22 - key
    gem1 gem2 gem3 gem4 gem5 gem6 gem7 gem8 gem9 gem10 gem11 gem12 gem13 gem14 gem15 gem16 - gem)
  (:init
    (inside hall)
    (joins door1 hall room1) (joins door2 hall room2) (joins door3 hall room3)
    (joins door4 room2 room4) (joins door5 room2 room5) (joins door6 room4 room6)
    (joins door7 room3 room7) (joins door8 room5 room8) (joins door9 room8 room9)
    (joins door10 room7 room10) (joins door11 room7 room11) (joins door12 room9 room12)
    (joins door13 room12 room13) (joins door14 room12 room14) (joins door15 room11 room15)
    (joins door16 room12 room16) (joins door17 room14 room17) (joins door18 room14 room18)
    (joins door19 room17 room19) (joins door20 room19 room20) (joins door21 room18 room21)
    (joins door22 room19 room22) (joins door23 room19 room23) (joins door24 room21 room24)
    (joins door25 room23 room25) (joins door26 room24 room26) (joins door27 room25 room27)
    (joins door28 room27 room28) (joins door29 room28 room29) (joins door30 room26 room30)
    (joins door31 room28 room31) (joins door32 room31 room32) (joins door33 room29 room33)
    (joins door34 room30 room34) (joins door35 room34 room35) (joins door36 room35 room36)
    (joins door37 room36 room37) (joins door38 room37 room38) (joins door39 room37 room39)
    (joins door40 room37 room40) (joins door41 room37 room41) (joins door42 room38 room42)
    (joins door43 room39 room43) (joins door44 room42 room44) (joins door45 room43 room45)
    (joins door46 room43 room46) (joins door47 room45 room47) (joins door48 room46 room48)
    (joins door49 room47 room49) (joins door50 room26 room39) (joins door51 room17 room38)
    (joins door52 room42 room30) (joins door53 room9 room46) (joins door54 room31 room19)
    (joins door55 room29 room20) (joins door56 room42 room10) (joins door57 room24 room44)
    (joins door58 room17 room20) (joins door59 room25 room31) (joins door60 room10 room18)
    (joins door61 hall room39) (joins door62 room3 room11) (joins door63 room39 room49)
    (locked door2) (lock-colour door2 green) (locked door3) (lock-colour door3 green)
    (locked door4) (lock-colour door4 green) (locked door7) (lock-colour door7 red) (locked door8)
    (lock-colour door8 blue) (locked door11) (lock-colour door11 blue) (locked door14)
    (lock-colour door14 green) (locked door18) (lock-colour door18 blue) (locked door19)
    (lock-colour door19 blue) (locked door20) (lock-colour door20 green) (locked door22)
    (lock-colour door22 blue) (locked door24) (lock-colour door24 red) (locked door25)
    (lock-colour door25 blue) (locked door27) (lock-colour door27 green) (locked door28)
    (lock-colour door28 green) (locked door32) (lock-colour door32 blue) (locked door33)
    (lock-colour door33 green) (locked door36) (lock-colour door36 green) (locked door37)
    (lock-colour door37 green) (locked door38) (lock-colour door38 red) (locked door39)
    (lock-colour door39 green) (locked door47) (lock-colour door47 blue) (locked door50)
    (lock-colour door50 green) (locked door51) (lock-colour door51 green) (locked door52)
    (lock-colour door52 green) (locked door53) (lock-colour door53 green) (locked door54)
    (lock-colour door54 blue) (locked door55) (lock-colour door55 green) (locked door56)
    (lock-colour door56 blue) (locked door57) (lock-colour door57 blue) (locked door58)
    (lock-colour door58 blue) (locked door59) (lock-colour door59 blue) (locked door60)
    (lock-colour door60 blue) (locked door61) (lock-colour door61 green) (locked door62)
    (lock-colour door62 red) (locked door63) (lock-colour door63 blue)
    (key-colour key1 green) (lies key1 room1) (key-colour key2 green) (lies key2 room1)
    (key-colour key3 green) (lies key3 hall) (key-colour key4 red) (lies key4 room4)
    (key-colour key5 blue) (lies key5 room5) (key-colour key6 blue) (lies key6 room5)
    (key-colour key7 green) (lies key7 room9) (key-colour key8 blue) (lies key8 room8)
    (key-colour key9 blue) (lies key9 room6) (key-colour key10 green) (lies key10 room7)
    (key-colour key11 blue) (lies key11 room16) (key-colour key12 red) (lies key12 hall)
    (key-colour key13 blue) (lies key13 room21) (key-colour key14 green) (lies key14 room16)
    (key-colour key15 green) (lies key15 room4) (key-colour key16 blue) (lies key16 room25)
    (key-colour key17 green) (lies key17 room15) (key-colour key18 green) (lies key18 room4)
    (key-colour key19 green) (lies key19 room19) (key-colour key20 red) (lies key20 room12)
    (key-colour key21 green) (lies key21 room31) (key-colour key22 blue) (lies key22 room28)
    (lies gem1 room49) (lies gem2 room48) (lies gem3 room44) (lies gem4 room41) (lies gem5 room40)
    (lies gem6 room33) (lies gem7 room32) (lies gem8 room22) (lies gem9 room20)
    (lies gem10 room16) (lies gem11 room15) (lies gem12 room13) (lies gem13 room10)
    (lies gem14 room6) (lies gem15 room1) (lies gem16 room8))
  (:goal (and (inside hall) (forall (?g - gem) (carried ?g)))))
