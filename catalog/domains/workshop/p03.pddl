; 4 parts of 5 cuts each, 4 tools.
(define (problem workshop-03)
  (:domain workshop)
  (:objects
    part1 part2 part3 part4 - part
    drill reamer knurl tap - tool
    blank s1 s2 s3 s4 s5 - stage)
  (:init
    (lathe-empty) (= (setup drill) 10) (= (setup reamer) 20) (= (setup knurl) 7)
    (= (setup tap) 14)
    (next blank s1) (next s1 s2) (next s2 s3) (next s3 s4) (next s4 s5)
    (reached part1 blank) (needs part1 s1 tap) (needs part1 s2 drill) (needs part1 s3 drill)
    (needs part1 s4 tap) (needs part1 s5 knurl)
    (reached part2 blank) (needs part2 s1 reamer) (needs part2 s2 reamer) (needs part2 s3 tap)
    (needs part2 s4 tap) (needs part2 s5 tap)
    (reached part3 blank) (needs part3 s1 reamer) (needs part3 s2 reamer) (needs part3 s3 reamer)
    (needs part3 s4 tap) (needs part3 s5 drill)
    (reached part4 blank) (needs part4 s1 drill) (needs part4 s2 reamer) (needs part4 s3 drill)
    (needs part4 s4 knurl) (needs part4 s5 drill)
    (= (total-cost) 0))
  (:goal (and
    (reached part1 s5) (reached part2 s5) (reached part3 s5) (reached part4 s5)))
  (:metric minimize (total-cost)))
