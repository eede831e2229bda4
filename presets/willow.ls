# Weeping willow: a short, thick bole and arching limbs, from which long strands trail nearly to the ground.
sough 1
height 13
diameter 0.04 * height
joints 1500
youngs_modulus 7.4e9
density 780
leaf_mass 0.1
leaf_drag 0.12
leaf_yield 3.5
streamline 9
flutter 0.35
flutter_onset 0.8
flutter_rate 3

bark furrowed
bark_color 124 112 92
twig_color 150 136 66
twig_color_below 0.04
flare 0.5
foliage narrow
leaf_color 138 168 74

let unit = height / 13
let spray = 1.0 * unit^0.75
let bole = rand(0.18, 0.24)

axiom ~(7) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 26) ~(4) T(0.12) stem(t + 1/26)
rule stem(t) when(t < 0.72) = F(height / 20) ~(11) T(0.3) >(137.5 + rand(-20, 20)) \
    fork((t - bole) / (0.72 - bole)) stem(t + 1/20)
rule stem(t) = limb(4.4 * unit, 0)

rule fork(c) = [ &(mix(52, 32, c) + rand(-7, 7)) $ limb(unit * rand(0.88, 1.1) * (7.4 - 3 * c), 0) ]

rule limb(size, t) when(t < 0.3) = F(size / 10) ~(10) T(0.06) limb(size, t + 0.1)
rule limb(size, t) when(t < 0.95) = F(size / 10) ~(11) T(0.08 - 0.22 * t) >(140) side(size, t) limb(size, t + 0.1)
rule limb(size, t) = branch(1.2 * unit, 0.4)

rule side(size, t) = [ &(rand(40, 65)) T(0.2) branch((1.1 * unit + 0.18 * size * (1 - t)) * rand(0.8, 1.2), 0) ]

rule branch(size, t) when(t < 0.9) = F(size / 4) ~(8) T(-0.17) >(140) leaves trail(t) branch(size, t + 0.25)
rule branch(size, t) = weep

rule trail(t) when(t > 0.1) = [ &(rand(30, 60)) weep ]

# Strands on the outside of the crown fall farthest; all stop short of the ground.
rule weep = strand(max(unit * rand(1.3, 2.6), y - unit * rand(0.5, 1.2) * (1 + 1.1 * out / unit)))
rule strand(end) when(y > end) = T(-0.42) F(0.3 * unit) >(137) leaves strand(end)

rule leaves = [ &(rand(8, 30)) T(-0.45) >(rand(-60, 60)) L(spray * rand(0.8, 1.2), 0.35 * spray) ]
