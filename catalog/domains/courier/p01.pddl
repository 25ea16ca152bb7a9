; 1 parcel, 3 places, a van and 1 bike.
(define (problem courier-01)
  (:domain courier)
  (:objects
    square1 square2 yard1 - place
    parcel1 - parcel
    van1 - van
    bike1 - bike)
  (:init
    (road square1 square2) (road square2 square1)
    (lane square1 square2) (lane square2 square1) (lane square2 yard1) (lane yard1 square2)
    (= (distance square1 square2) 26) (= (distance square2 square1) 26)
    (= (distance square2 yard1) 9) (= (distance yard1 square2) 9)
    (parked van1 square1) (parked bike1 square2) (basket-free bike1)
    (lies parcel1 square2)
    (= (total-cost) 0))
  (:goal (and
    (lies parcel1 yard1)))
  (:metric minimize (total-cost)))
