# Scots pine: a long bare stem, grey below and orange above, with level limbs that carry pads of needles.
sough 1
height 21
diameter 0.019 * height
twig_thinning 0.36
joints 1550
youngs_modulus 7.6e9
density 820
leaf_mass 0.1 * (height / 21)^0.6
leaf_drag 0.032 * (height / 21)^0.5
wind_bend 0
leaf_yield 16
streamline 8
flutter 0

bark plated
bark_color 120 104 94
twig_color 200 132 88
twig_color_below 0.8
flare 0.25
foliage tuft
leaf_color 88 124 80

let unit = height / 21
let spray = 0.66 * unit^0.75
let bole = rand(0.52, 0.6)

axiom ~(2.5) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 36) ~(1.8) T(0.1) stub(t) stem(t + 1/36)
rule stem(t) = crown(0)

rule crown(c) when(c < 0.99) = F(height * (0.92 - bole) / 29 * mix(1.6, 0.4, c)) ~(5) T(0.15) \
    >(137.5 + rand(-30, 30)) fork(c) crown(c + 1/29)
rule crown(c) = limb(1.7 * unit, 0.2)

# What is left of the branches that the stem has shed.
rule stub(t) when(t > 0.3) weight(1) = >(137) [ &(rand(75, 100)) F(unit * rand(0.15, 0.5)) ]
rule stub(t) weight(0.8) =

rule fork(c) = [ &(mix(92, 52, c^2) + rand(-10, 10)) $ limb(unit * rand(0.65, 1.2) * (4.7 - 2.2 * c^2), 0) ]

rule limb(size, t) when(t < 0.35) = F(size / 8) ~(14) limb(size, t + 1/8)
rule limb(size, t) when(t < 0.95) = F(size / 8) ~(14) T(0.05) $ sides(0.45 * unit + 0.48 * size * (1 - t)) \
    limb(size, t + 1/8)
rule limb(size, t) = shoot shoot brush

rule sides(size) weight(6) = side(size, 1) side(size, -1)
rule sides(size) weight(1) = side(size, 1)
rule sides(size) weight(1) = side(size, -1)
rule side(size, hand) = [ +(hand * rand(40, 70)) ~(8) branch(size * rand(0.75, 1.2), 0) ]

rule branch(size, t) when(t < 0.9) = F(size / 3) ~(14) T(0.04) shoot branch(size, t + 1/3)
rule branch(size, t) = T(0.25) brush

rule shoot = >(150) [ &(rand(40, 70)) T(0.3) F(unit * rand(0.15, 0.25)) tuft F(unit * rand(0.1, 0.2)) brush ]
rule brush = tuft tuft tuft [ ~(20) L(spray, 0.95 * spray) ]
rule tuft = >(125) [ &(rand(40, 75)) T(0.1) >(rand(-50, 50)) L(spray * rand(0.8, 1.1), 0.95 * spray) ]
