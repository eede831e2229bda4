# Oak: a stout bole that breaks into heavy, crooked limbs under a broad dome.
sough 1
height 18
diameter 0.031 * height
joints 1480
youngs_modulus 7.8e9
density 865
leaf_mass 0.12
leaf_drag 0.1
leaf_yield 7
flutter 0.3
flutter_onset 1.6
flutter_rate 3.2

bark furrowed
bark_color 126 112 94
twig_color 98 84 68
flare 0.55
foliage lobed
leaf_color 78 116 42

let unit = height / 18
let spray = 0.85 * unit^0.75
let bole = rand(0.2, 0.27)
let spread = rand(0.9, 1.08)

axiom ~(3) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 30) ~(3) T(0.2) stem(t + 1/30)
rule stem(t) when(t < 0.8) = F(height / 27) ~(13) T(0.35) >(137.5 + rand(-20, 20)) \
    fork((t - bole) / (0.8 - bole)) stem(t + 1/28)
rule stem(t) = limb(2.8 * unit, 0.3)

rule fork(c) = [ &(mix(76, 42, c) + rand(-8, 8)) $ \
    limb(unit * spread * rand(0.88, 1.1) * (7.8 - 4.4 * c^1.5), 0) ]

rule limb(size, t) when(t < 0.25) = F(size / 10) ~(15) T(0.04) limb(size, t + 0.1)
rule limb(size, t) when(t < 0.95) = F(size / 10) ~(22) T(0.07) >(140) side(size, t) limb(size, t + 0.1)
rule limb(size, t) = branch(1.1 * unit, 0.3)

rule side(size, t) = [ &(rand(45, 70)) T(0.12) \
    branch((0.9 * unit + 0.38 * size * (1.05 - t)) * rand(0.8, 1.15), 0) ]

rule branch(size, t) when(t < 0.2) = F(size / 4) ~(18) branch(size, t + 0.25)
rule branch(size, t) when(t < 0.9) = F(size / 4) ~(24) T(0.08) >(140) shoots(size) branch(size, t + 0.25)
rule branch(size, t) = rosette

rule shoots(size) weight(size / unit) = shoot >(170) shoot
rule shoots(size) weight(1.4) = shoot
rule shoot = [ &(rand(40, 75)) T(0.15) twig(unit * rand(0.55, 1)) ]

rule twig(size) = F(size / 3) leaves F(size / 3) leaves F(size / 3) rosette
rule rosette = leaves leaves [ leaf ]
rule leaves = >(137) [ &(rand(45, 80)) leaf ]
rule leaf = T(-0.12) $ ~(28) L(spray * rand(0.8, 1.15), 0.85 * spray)
