# Spruce: a dark spire. Its whorled boughs sweep down and turn up at the ends, hung with combs of twigs.
sough 1
height 22
diameter 0.0176 * height^0.93
pipe_exponent 2.5
joints 1550
youngs_modulus 7.4e9
density 750
leaf_mass 0.18 * (height / 22)^0.3
leaf_drag 0.065 * (height / 22)^0.3
wind_bend 0
leaf_yield 16
streamline 8
flutter 0

bark scaly
bark_color 116 96 84
twig_color 92 72 54
flare 0.45
foliage needles
leaf_color 68 108 62

let unit = height / 22
let spray = 1.02 * unit^0.85
let bole = rand(0.13, 0.18)
let spread = rand(0.96, 1.05)

axiom ~(0.7) F(bole * height) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(c) when(c < 0.95) = >(rand(25, 50)) whorl(c, 5, (1 - bole) * height * mix(0.05, 0.03, c)) \
    ~(0.6) T(0.4) stem(c + mix(0.05, 0.03, c))
rule stem(c) = crest(0.8) F(0.25 * unit) crest(0.65) F(0.25 * unit) crest(0.5) F(0.25 * unit) crest(0.35) \
    [ L(0.8 * spray, 0.16 * spray) ] >(90) L(0.8 * spray, 0.16 * spray) F(0.3 * unit)

rule crest(size) = >(45) tip(size) tip(size) tip(size) tip(size)
rule tip(size) = >(90) [ &(52) >(rand(-40, 40)) L(size * spray, 0.55 * size * spray) ]

rule whorl(c, left, gap) when(left > 0) = >(72 + rand(-14, 14)) F(gap / 9) \
    [ &(mix(116, 68, c^1.8) + rand(-6, 6)) $ \
      bough(unit * spread * rand(0.82, 1.12) * (0.08 + 4.6 * (1 - c)^0.96), 0) ] whorl(c, left - 1, gap)
rule whorl(c, left, gap) = F(gap * 4 / 9)

# Side branches come at a fixed distance apart, so a short bough has few.
rule bough(size, t) when(t < 1) = F(0.26 * unit) ~(2) T(0.1 * (t - 0.3)) $ comb(size, t) \
    F(min(0.26 * unit, size / 3)) pair(size * (1 - t), t) bough(size, t + 0.52 * unit / size)
rule bough(size, t) = frond(min(0.9, 0.5 + 0.3 * size / unit))

rule comb(size, t) when(t > 0.12 || size < 2 * unit) = [ +(rand(-25, 25)) frond(0.7) ] [ hang(0.8) ]

rule pair(rest, t) when(t < 0.15 && rest > 2.4 * unit) =
rule pair(rest, t) when(rest < 0.9 * unit) = [ +(42) droop ] [ -(42) droop ] [ hang(0.7) ]
rule pair(rest, t) = [ +(rand(42, 58)) branch(0.12 * unit + 0.2 * rest) ] \
    [ -(rand(42, 58)) branch(0.12 * unit + 0.2 * rest) ]

rule branch(size) = T(-0.16) [ frond(0.8) ] F(size / 2) twig(size) F(size / 2) [ hang(0.8) ] droop

rule twig(size) weight(size / unit) = [ T(-0.6) ~(15) F(0.1 * unit) [ hang(0.9) ] F(0.2 * unit) hang(0.8) ]
rule twig(size) weight(0.4) = [ hang(0.9) ]

rule droop = T(-0.2) frond(0.8)
rule frond(size) = $ ~(14) >(rand(-35, 35)) L(size * spray * rand(0.85, 1.15), 0.55 * size * spray)
rule hang(size) = T(-0.62) ~(14) >(rand(0, 180)) L(size * spray * rand(0.8, 1.15), 0.55 * size * spray)
