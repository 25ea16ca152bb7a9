; 4 parcels, 6 places, a van and 1 bike.
(define (problem courier-03)
  (:domain courier)
  (:objects
    square1 square2 square3 square4 yard1 yard2 - place
    parcel1 parcel2 parcel3 parcel4 - parcel
    van1 - van
    bike1 - bike)
  (:init
    (road square1 square2) (road square2 square1) (road square1 square3) (road square3 square1)
    (road square2 square3) (road square3 square2) (road square1 square4) (road square4 square1)
    (road square2 square4) (road square4 square2)
    (lane square1 square2) (lane square2 square1) (lane square1 square3) (lane square3 square1)
    (lane square2 square3) (lane square3 square2) (lane square1 square4) (lane square4 square1)
    (lane square2 square4) (lane square4 square2) (lane square3 yard1) (lane yard1 square3)
    (lane square4 yard1) (lane yard1 square4) (lane square4 yard2) (lane yard2 square4)
    (lane square3 yard2) (lane yard2 square3)
    (= (distance square1 square2) 4) (= (distance square2 square1) 4)
    (= (distance square1 square3) 18) (= (distance square3 square1) 18)
    (= (distance square2 square3) 18) (= (distance square3 square2) 18)
    (= (distance square1 square4) 11) (= (distance square4 square1) 11)
    (= (distance square2 square4) 13) (= (distance square4 square2) 13)
    (= (distance square3 yard1) 4) (= (distance yard1 square3) 4) (= (distance square4 yard1) 4)
    (= (distance yard1 square4) 4) (= (distance square4 yard2) 9) (= (distance yard2 square4) 9)
    (= (distance square3 yard2) 7) (= (distance yard2 square3) 7)
    (parked van1 square1) (parked bike1 square2) (basket-free bike1)
    (lies parcel1 square4) (lies parcel2 square4) (lies parcel3 square2) (lies parcel4 square2)
    (= (total-cost) 0))
  (:goal (and
    (lies parcel1 yard2) (lies parcel2 yard1) (lies parcel3 square1) (lies parcel4 square1)))
  (:metric minimize (total-cost)))
