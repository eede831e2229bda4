# Silver birch: a slender white stem, rising limbs, and twigs that hang in curtains.
sough 1
height 18
diameter 0.0125 * height^1.05
joints 1450
youngs_modulus 9.9e9
density 860
leaf_mass 0.09
leaf_drag 0.12
flutter 0.5
flutter_rate 4

bark papery
bark_color 232 228 218
twig_color 84 58 46
twig_color_below 0.22
flare 0.3
foliage toothed
leaf_color 112 150 52

let unit = height / 18
let spray = 0.5 * unit^0.6
let bole = rand(0.24, 0.32)

axiom ~(2) stem(0)

# t runs from 0 to 1 along each axis.
rule stem(t) when(t < bole) = F(height / 40) ~(2.2) T(0.12) stem(t + 1/40)
rule stem(t) when(t < 0.97) = F(height / 54) ~(2.4) T(0.15) >(137.5 + rand(-25, 25)) \
    fork((t - bole) / (1 - bole)) stem(t + 1/54)
rule stem(t) = F(height / 54) twig(0.7 * unit, 0)

rule fork(c) = [ &(mix(52, 30, c) + rand(-8, 8)) $ limb(unit * rand(0.8, 1.15) * (0.9 + 4 * (1 - c)^0.7 * min(1, 0.7 + 2 * c)), 0) ]

rule limb(size, t) when(t < 0.2) = F(size / 10) ~(5) T(0.08) limb(size, t + 0.1)
rule limb(size, t) when(t < 0.95) = F(size / 10) ~(6) T(0.1 - 0.22 * t) >(150) side(size, t) limb(size, t + 0.1)
rule limb(size, t) = twig(unit * rand(0.6, 1), 0)

rule side(size, t) weight(size / unit) = [ &(rand(35, 60)) branch((0.45 * unit + 0.25 * size * (1.1 - t)) * rand(0.8, 1.2), 0) ]
rule side(size, t) weight(1.2) = [ &(rand(35, 60)) twig(unit * rand(0.5, 0.9), 0) ]

rule branch(size, t) when(t < 0.9) = F(size / 3) ~(9) T(-0.1) >(140) [ &(rand(30, 60)) twig(unit * rand(0.5, 1.1), 0) ] branch(size, t + 1/3)
rule branch(size, t) = T(-0.2) twig(unit * rand(0.3, 0.6), 0)

rule twig(size, t) when(t < 0.9) = T(-0.22) F(size / 5) >(137) [ &(rand(25, 60)) T(-0.3) ~(25) L(spray * rand(0.8, 1.2), 0.7 * spray) ] twig(size, t + 0.2)
rule twig(size, t) = T(-0.3) L(spray, 0.7 * spray)
