; 3 parts of 4 cuts each, 3 tools.
(define (problem workshop-02)
  (:domain workshop)
  (:objects
    part1 part2 part3 - part
    drill reamer knurl - tool
    blank s1 s2 s3 s4 - stage)
  (:init
    (lathe-empty) (= (setup drill) 4) (= (setup reamer) 5) (= (setup knurl) 5)
    (next blank s1) (next s1 s2) (next s2 s3) (next s3 s4)
    (reached part1 blank) (needs part1 s1 reamer) (needs part1 s2 drill) (needs part1 s3 knurl)
    (needs part1 s4 knurl)
    (reached part2 blank) (needs part2 s1 reamer) (needs part2 s2 reamer) (needs part2 s3 knurl)
    (needs part2 s4 drill)
    (reached part3 blank) (needs part3 s1 knurl) (needs part3 s2 drill) (needs part3 s3 knurl)
    (needs part3 s4 knurl)
    (= (total-cost) 0))
  (:goal (and
    (reached part1 s4) (reached part2 s4) (reached part3 s4)))
  (:metric minimize (total-cost)))
