# three forks
3
25
20
c(4)FA
A=!"[&FA{-f+f+f}]>(120)[^t(.2)FA]|%Z
F='(1.1)F
@
