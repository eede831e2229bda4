# Aspen: a tall, pale, clean stem under a narrow oval crown whose round leaves tremble in any air.
sough 1
height 20
diameter 0.0115 * height^1.07
joints 1400
youngs_modulus 7.7e9
density 740
leaf_mass 0.08
leaf_drag 0.1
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
leaf_color 142 168 66

let unit = height / 20
let spray = 0.58 * unit^0.7
let bole = rand(0.4, 0.47)

axiom ~(1.5) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 40) ~(1.3) T(0.15) stub(t) stem(t + 1/40)
rule stem(t) when(t < 0.95) = F(height / 76) ~(2) T(0.15) >(137.5 + rand(-20, 20)) \
    fork((t - bole) / (1 - bole)) stem(t + 1/76)
rule stem(t) = twig(height / 22)

# What is left of the branches that the stem has shed.
rule stub(t) when(t > 0.22) weight(1) = >(137) [ &(rand(60, 85)) F(unit * rand(0.3, 0.9)) ]
rule stub(t) weight(1.5) =

rule fork(c) = [ &(mix(70, 38, c) + rand(-8, 8)) $ \
    limb(unit * rand(0.82, 1.12) * (0.7 + 2.9 * sin(180 * (0.2 + 0.8 * c))^0.8), 0) ]

rule limb(size, t) when(t < 0.2) = F(size / 8) ~(6) T(0.08) limb(size, t + 1/8)
rule limb(size, t) when(t < 0.95) = F(size / 8) ~(9) T(0.11) >(150) side(size, t) limb(size, t + 1/8)
rule limb(size, t) = twig(0.4 * unit)

rule side(size, t) weight(size / unit) = [ &(rand(40, 65)) \
    branch((0.35 * unit + 0.3 * size * (1.1 - t)) * rand(0.8, 1.2), 0) ]
rule side(size, t) weight(0.8) = shoot

rule branch(size, t) when(t < 0.9) = F(size / 3) ~(10) T(0.1) >(140) shoot branch(size, t + 1/3)
rule branch(size, t) = leaves [ leaf ]

rule shoot = [ &(rand(35, 65)) T(0.1) twig(unit * rand(0.35, 0.65)) ]
rule twig(size) = F(size / 3) leaves F(size / 3) leaves leaves F(size / 3) leaves [ leaf ]
rule leaves = >(137) [ &(rand(40, 75)) leaf ]
rule leaf = T(-0.2) ~(35) L(spray * rand(0.8, 1.15), 0.85 * spray)
