# Silver birch: a slender white stem, rising limbs, and twigs that hang in curtains.
sough 1
height 18
diameter 0.0155 * height^0.97
streamline 5
joints 1550
youngs_modulus 9.9e9
density 860
leaf_mass 0.044 * (height / 18)^0.8
leaf_drag 0.046 * (height / 18)^0.5
wind_bend 0
flutter 0.5
flutter_rate 4

bark papery
bark_color 232 228 218
twig_color 92 66 54
twig_color_below 0.17
flare 0.3
foliage toothed
leaf_color 122 156 58

let unit = height / 18
let spray = 0.58 * unit^0.7
let bole = rand(0.22, 0.3)

axiom ~(3) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 40) ~(2.6) T(0.12) stem(t + 1/40)
rule stem(t) = crown(0)

rule crown(c) when(c < 0.98) = F(height * (0.96 - bole) / 34) ~(3.5) T(0.18) >(137.5 + rand(-25, 25)) \
    fork(c) crown(c + 1/34)
rule crown(c) = leaves F(0.3 * unit) leaves leaves F(0.3 * unit) leaves twig(0.7 * unit, 0)

rule fork(c) = [ &(mix(54, 34, c) + rand(-8, 8)) $ \
    limb(unit * rand(0.8, 1.15) * (0.9 + 5 * (1 - c)^0.75 * min(1, 0.7 + 1.6 * c)), 0) ]

rule limb(size, t) when(t < 0.25) = F(size / 10) ~(5) T(0.06) limb(size, t + 0.1)
rule limb(size, t) when(t < 0.95) = F(size / 10) ~(6) T(0.1 - 0.2 * t) >(150) side(size, t) \
    limb(size, t + 0.1)
rule limb(size, t) = twig(unit * rand(0.8, 1.4), 0)

rule side(size, t) weight(size / unit - 0.8) = [ &(rand(35, 60)) \
    branch((0.4 * unit + 0.25 * size * (1.1 - t)) * rand(0.8, 1.2), 0) ]
rule side(size, t) weight(1) = shoot(size)

rule branch(size, t) when(t < 0.9) = F(size / 3) ~(9) T(-0.1) >(140) leaves shoot(3 * size) \
    branch(size, t + 1/3)
rule branch(size, t) = leaves leaves

# The twigs of the longest limbs hang farthest.
rule shoot(size) = [ &(rand(30, 60)) T(-0.42) twig((0.45 * unit + 0.2 * size) * rand(0.6, 1.4), 0) ]
rule twig(size, t) when(t < 0.9) = T(-0.3) leaves F(size / 6) twig(size, t + 1/6)
rule twig(size, t) = T(-0.5) L(spray, 0.6 * spray)

rule leaves = >(137) [ &(rand(20, 60)) T(-0.3) ~(24) >(rand(-70, 70)) \
    L(spray * rand(0.8, 1.2), 0.6 * spray) ]
