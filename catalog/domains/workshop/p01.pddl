; 2 parts of 2 cuts each, 2 tools.
(define (problem workshop-01)
  (:domain workshop)
  (:objects
    part1 part2 - part
    drill reamer - tool
    blank s1 s2 - stage)
  (:init
    (lathe-empty) (= (setup drill) 7) (= (setup reamer) 5)
    (next blank s1) (next s1 s2)
    (reached part1 blank) (needs part1 s1 reamer) (needs part1 s2 drill)
    (reached part2 blank) (needs part2 s1 reamer) (needs part2 s2 reamer)
    (= (total-cost) 0))
  (:goal (and
    (reached part1 s2) (reached part2 s2)))
  (:metric minimize (total-cost)))
