# Aspen: a tall, pale, clean stem under a narrow oval crown whose round leaves tremble in any air.
sough 1
height 20
diameter 0.0175 * height^0.93
streamline 5
twig_thinning 0.45
joints 1500
youngs_modulus 7.7e9
density 740
leaf_mass 0.025 * (height / 20)^0.8
leaf_drag 0.032 * (height / 20)^0.5
wind_bend 0
leaf_yield 3
flutter 1.05
flutter_onset 0.35
flutter_rate 4.6

bark smooth
bark_color 190 194 166
twig_color 122 116 92
twig_color_below 0.15
flare 0.22
foliage round
leaf_color 140 168 72

let unit = height / 20
let spray = 0.56 * unit^0.7
let bole = rand(0.38, 0.45)

axiom ~(1.5) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 40) ~(1.3) T(0.15) stub(t) stem(t + 1/40)
rule stem(t) = crown(0)

rule crown(c) when(c < 0.99) = F(height * (0.94 - bole) / 47) ~(2) T(0.15) >(137.5 + rand(-20, 20)) \
    fork(c) crown(c + 1/47)
rule crown(c) = branch(height / 18, 0)

# What is left of the branches that the stem has shed.
rule stub(t) when(t > 0.24) weight(1) = >(137) [ &(rand(60, 85)) F(unit * rand(0.2, 0.5)) ]
rule stub(t) weight(1.5) =

rule fork(c) = [ &(mix(76, 44, c) + rand(-8, 8)) $ \
    limb(unit * rand(0.8, 1.15) * (0.8 + 3.1 * sin(180 * (0.22 + 0.77 * c))^0.9), 0) ]

rule limb(size, t) when(t < 0.2) = F(size / 8) ~(6) T(0.06) limb(size, t + 1/8)
rule limb(size, t) when(t < 0.95) = F(size / 8) ~(9) T(0.09) >(150) side(size, t) limb(size, t + 1/8)
rule limb(size, t) = twig(0.4 * unit)

rule side(size, t) weight(size / unit - 0.7) = [ &(rand(40, 65)) \
    branch((0.4 * unit + 0.32 * size * (1.1 - t)) * rand(0.8, 1.2), 0) ]
rule side(size, t) weight(0.25) = shoot

rule branch(size, t) when(t < 0.9) = F(size / 3) ~(10) T(0.06) >(140) shoot leaves branch(size, t + 1/3)
rule branch(size, t) = leaves [ leaf ]

rule shoot = [ &(rand(35, 65)) T(0.05) twig(unit * rand(0.35, 0.7)) ]
rule twig(size) = F(size / 3) leaves F(size / 3) leaves leaves F(size / 3) leaves [ leaf ]
rule leaves = >(137) [ &(rand(40, 75)) leaf ]
rule leaf = T(-0.2) ~(35) L(spray * rand(0.8, 1.15), 0.9 * spray)
