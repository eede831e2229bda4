# Scots pine: a long bare stem, grey below and orange above, with level limbs that carry pads of needles.
sough 1
height 21
diameter 0.0175 * height
joints 1400
youngs_modulus 7.6e9
density 820
leaf_mass 0.2
leaf_drag 0.14
leaf_yield 16
streamline 18
flutter 0

bark plated
bark_color 122 100 88
twig_color 204 128 78
twig_color_below 0.74
flare 0.25
foliage tuft
leaf_color 70 106 72

let unit = height / 21
let spray = 0.62 * unit^0.75
let bole = rand(0.52, 0.62)

axiom ~(2.5) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 36) ~(1.6) T(0.1) stub(t) stem(t + 1/36)
rule stem(t) when(t < 0.94) = F(height / 24) ~(7) T(0.3) >(rand(30, 60)) \
    whorl((t - bole) / (0.94 - bole), 3) stem(t + 1/24)
rule stem(t) = whorl(1, 3) F(0.4 * unit) branch(0.6 * unit, 0)

# What is left of the branches that the stem has shed.
rule stub(t) when(t > 0.28) weight(1) = >(137) [ &(rand(75, 100)) F(unit * rand(0.2, 0.7)) ~(30) F(unit * rand(0.1, 0.6)) ]
rule stub(t) weight(0.8) =

rule whorl(c, left) when(left > 0) = >(120 + rand(-30, 30)) F(0.04 * unit) \
    [ &(mix(94, 58, c^2) + rand(-9, 9)) $ limb(unit * rand(0.65, 1.15) * (4.4 - 2.7 * c^2), 0) ] whorl(c, left - 1)

rule limb(size, t) when(t < 0.35) = F(size / 8) ~(13) limb(size, t + 1/8)
rule limb(size, t) when(t < 0.95) = F(size / 8) ~(14) T(0.1) $ sides((0.35 * unit + 0.42 * size * (1 - t))) \
    limb(size, t + 1/8)
rule limb(size, t) = shoot shoot brush

rule sides(size) weight(3) = side(size, 1) side(size, -1)
rule sides(size) weight(1) = side(size, 1)
rule sides(size) weight(1) = side(size, -1)
rule side(size, hand) = [ +(hand * rand(40, 70)) ~(10) branch(size * rand(0.75, 1.2), 0) ]

rule branch(size, t) when(t < 0.9) = F(size / 3) ~(16) T(0.1) shoot branch(size, t + 1/3)
rule branch(size, t) = T(0.3) brush

rule shoot = >(150) [ &(rand(40, 70)) T(0.38) F(unit * rand(0.15, 0.25)) tuft F(unit * rand(0.1, 0.2)) brush ]
rule brush = tuft tuft tuft [ ~(20) L(spray, 0.9 * spray) ]
rule tuft = >(125) [ &(rand(40, 75)) >(rand(-50, 50)) L(spray * rand(0.8, 1.1), 0.9 * spray) ]
