; 5 parts of 5 cuts each, 4 tools.
(define (problem workshop-04)
  (:domain workshop)
  (:objects
    part1 part2 part3 part4 part5 - part
    drill reamer knurl tap - tool
    blank s1 s2 s3 s4 s5 - stage)
  (:init
    (lathe-empty) (= (setup drill) 10) (= (setup reamer) 12) (= (setup knurl) 6)
    (= (setup tap) 15)
    (next blank s1) (next s1 s2) (next s2 s3) (next s3 s4) (next s4 s5)
    (reached part1 blank) (needs part1 s1 tap) (needs part1 s2 reamer) (needs part1 s3 drill)
    (needs part1 s4 drill) (needs part1 s5 drill)
    (reached part2 blank) (needs part2 s1 tap) (needs part2 s2 knurl) (needs part2 s3 drill)
    (needs part2 s4 reamer) (needs part2 s5 knurl)
    (reached part3 blank) (needs part3 s1 knurl) (needs part3 s2 reamer) (needs part3 s3 drill)
    (needs part3 s4 knurl) (needs part3 s5 reamer)
    (reached part4 blank) (needs part4 s1 drill) (needs part4 s2 knurl) (needs part4 s3 knurl)
    (needs part4 s4 reamer) (needs part4 s5 reamer)
    (reached part5 blank) (needs part5 s1 knurl) (needs part5 s2 knurl) (needs part5 s3 knurl)
    (needs part5 s4 drill) (needs part5 s5 knurl)
    (= (total-cost) 0))
  (:goal (and
    (reached part1 s5) (reached part2 s5) (reached part3 s5) (reached part4 s5) (reached part5 s5)))
  (:metric minimize (total-cost)))
