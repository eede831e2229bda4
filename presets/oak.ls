# Oak: a stout bole that breaks into heavy, crooked limbs under a broad dome.
sough 1
height 18
diameter 0.068 * height^0.7
pipe_exponent 2.45
streamline 5
twig_thinning 0.36
joints 1550
youngs_modulus 7.4e9
density 865
leaf_mass 0.034 * (height / 18)^0.8
leaf_drag 0.027 * (height / 18)^0.5
wind_bend 0
leaf_yield 7
flutter 0.3
flutter_onset 1.6
flutter_rate 3.2

bark furrowed
bark_color 132 122 106
twig_color 98 84 68
flare 0.75
foliage lobed
leaf_color 98 134 52

let unit = height / 18
let spray = 0.88 * unit^0.75
let bole = rand(0.23, 0.26)
let spread = rand(0.94, 1.06)

axiom ~(3) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 30) ~(3) T(0.2) stem(t + 1/30)
rule stem(t) = crown(0)

rule crown(c) when(c < 0.97) = F(height * (0.013 + 0.031 * c)) ~(4 + 14 * c) T(0.4) \
    >(137.5 + rand(-12, 12)) fork(c) crown(c + 1/16)
rule crown(c) = limb(5 * unit, 1/6, 1)

rule fork(c) = [ &(mix(82, 60, c) + rand(-5, 5)) $ +(12) \
    limb(unit * spread * rand(0.92, 1.08) * (8.8 + 3 * c - 6 * c^2), 0, -1) ]

# A limb kinks one way and then back, and so keeps its course, until it reaches the dome.
rule limb(size, t, hand) when(t < 0.95 && (out / 0.43)^2 + ((y - 0.42 * height) / 0.41)^2 < height^2) = \
    F(size / 12) side(size, t) F(size / 12) side(size, t + 1/12) \
    +(hand * rand(18, 42)) &(hand * rand(8, 30)) T(0.035) limb(size, t + 1/6, -hand)
rule limb(size, t, hand) = branch(1.2 * unit, 0.25)

rule side(size, t) when(t > 0.24) = [ >(t * 12 * 137.5) &(rand(45, 70)) T(0.1) \
    branch((1.2 * unit + 0.36 * size * (1.05 - t)) * rand(0.8, 1.15), 0) ]

rule branch(size, t) when(t < 0.2) = F(size / 4) ~(18) branch(size, t + 0.25)
rule branch(size, t) when(t < 0.9) = F(size / 4) ~(26) T(0.06) >(140) shoots(size) branch(size, t + 0.25)
rule branch(size, t) = rosette

rule shoots(size) weight(size / unit) = shoot >(170) shoot
rule shoots(size) weight(0.7) = shoot
rule shoot = [ &(rand(40, 75)) T(0.1) twig(unit * rand(0.6, 1.15)) ]

rule twig(size) = F(size / 4) leaves F(size / 4) leaves leaves F(size / 4) leaves F(size / 4) rosette
rule rosette = leaves leaves leaves [ leaf ]
rule leaves = >(137) [ &(rand(45, 80)) leaf ]
rule leaf = T(-0.15) $ ~(32) L(spray * rand(0.8, 1.15), 0.9 * spray)
