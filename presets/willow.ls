# Weeping willow: a short, thick bole and arching limbs, from which long strands trail nearly to the ground.
sough 1
height 13
diameter 0.07 * height^0.72
pipe_exponent 2.4
twig_thinning 0
joints 1590
youngs_modulus 7.4e9
density 780
# The strands add damping of their own.
damping 0.07
bare_damping 0.034
leaf_mass 0.11 * (height / 13)^0.8
leaf_drag 0.038 * (height / 13)^0.5
wind_bend 0
leaf_yield 3.5
streamline 4
flutter 0.35
flutter_onset 0.8
flutter_rate 3

bark furrowed
bark_color 134 124 106
twig_color 140 130 70
twig_color_below 0.04
flare 0.5
foliage narrow
leaf_color 146 172 84

let unit = height / 13
let spray = 0.95 * unit^0.75
let bole = rand(0.2, 0.23)

axiom ~(5) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(t) when(t < bole) = F(height / 26) ~(4) T(0.12) stem(t + 1/26)
rule stem(t) = crown(0)

rule crown(c) when(c < 0.97) = F(height * (0.012 + 0.034 * c)) ~(3 + 7 * c) T(0.4) >(137.5 + rand(-8, 8)) \
    fork(c) crown(c + 1/15)
rule crown(c) = limb(3.6 * unit, 0.2)

rule fork(c) = [ &(mix(72, 40, c^0.8) + rand(-4, 4)) $ \
    limb(unit * rand(0.94, 1.06) * (5.4 + 5 * c - 5.2 * c^2), 0) ]

rule limb(size, t) when(t < 0.38) = F(size / 10) ~(6) T(0.07) limb(size, t + 0.1)
rule limb(size, t) when(t < 0.95) = F(size / 10) ~(5) T(0.08 - 0.19 * t) >(140) side(size, t) \
    limb(size, t + 0.1)
rule limb(size, t) = branch(1.1 * unit, 0.25)

rule side(size, t) = [ &(rand(50, 75)) T(0.12) \
    branch((1.3 * unit + 0.22 * size * (1 - t)) * rand(0.8, 1.15), 0) ]

rule branch(size, t) when(t < 0.9) = F(size / 8) cover F(size / 8) ~(7) T(-0.14) cover cover trail(t) \
    branch(size, t + 0.25)
rule branch(size, t) = cover cover trail(1)

rule trail(t) when(t > 0.2) = >(137) [ &(rand(30, 70)) T(-0.68) weep ]

# Outer strands fall farthest, and all stop short of the ground. Longer ones would swing with the trunk.
rule weep = strand(max(unit * rand(0.9, 1.9), y - unit * rand(0.6, 1) * (1.5 + 0.4 * out / unit)))
rule strand(end) when(y > end) = T(-0.25) F(0.3 * unit) >(137) leaves strand(end)

rule cover = >(137) [ &(rand(30, 70)) T(-0.5) $ ~(25) leaf ]
rule leaves = [ &(rand(8, 30)) T(-0.45) >(rand(-60, 60)) leaf ]
rule leaf = L(spray * rand(0.8, 1.2), 0.35 * spray)
