; 3 parcels, 5 places, a van and 1 bike.
(define (problem courier-02)
  (:domain courier)
  (:objects
    square1 square2 square3 yard1 yard2 - place
    parcel1 parcel2 parcel3 - parcel
    van1 - van
    bike1 - bike)
  (:init
    (road square1 square2) (road square2 square1) (road square1 square3) (road square3 square1)
    (road square2 square3) (road square3 square2)
    (lane square1 square2) (lane square2 square1) (lane square1 square3) (lane square3 square1)
    (lane square2 square3) (lane square3 square2) (lane square3 yard1) (lane yard1 square3)
    (lane square2 yard1) (lane yard1 square2) (lane square1 yard2) (lane yard2 square1)
    (lane square3 yard2) (lane yard2 square3)
    (= (distance square1 square2) 37) (= (distance square2 square1) 37)
    (= (distance square1 square3) 7) (= (distance square3 square1) 7)
    (= (distance square2 square3) 30) (= (distance square3 square2) 30)
    (= (distance square3 yard1) 5) (= (distance yard1 square3) 5) (= (distance square2 yard1) 7)
    (= (distance yard1 square2) 7) (= (distance square1 yard2) 7) (= (distance yard2 square1) 7)
    (= (distance square3 yard2) 8) (= (distance yard2 square3) 8)
    (parked van1 square1) (parked bike1 square2) (basket-free bike1)
    (lies parcel1 square1) (lies parcel2 square2) (lies parcel3 square3)
    (= (total-cost) 0))
  (:goal (and
    (lies parcel1 yard1) (lies parcel2 yard2) (lies parcel3 yard1)))
  (:metric minimize (total-cost)))
