# A few forks with leaves, so that every part of a coded model is there.
sough 1
height 6
axiom stem(0)
rule stem(t) when(t < 3) = F(1) ~(6) >(137) [ &(50) twig(0) ] stem(t + 1)
rule stem(t) = F(1) L(0.3, 0.2)
rule twig(t) when(t < 3) = F(0.4) ~(9) leaves leaves twig(t + 1)
rule twig(t) = L(0.3, 0.2)
rule leaves = >(137) [ &(rand(20, 60)) ~(24) L(rand(0.2, 0.4), 0.2) ]
