# Spruce: a dark spire. Its whorled boughs sweep down and turn up at the ends, hung with combs of twigs.
sough 1
height 22
diameter 0.0155 * height
joints 1480
youngs_modulus 7.9e9
density 750
leaf_mass 0.16
leaf_drag 0.1
leaf_yield 16
streamline 18
flutter 0

bark scaly
bark_color 116 96 84
twig_color 92 72 54
flare 0.45
foliage needles
leaf_color 50 88 56

let unit = height / 22
let spray = 0.95 * unit^0.85
let bole = rand(0.1, 0.16)
let spread = rand(0.92, 1.08)

axiom ~(0.7) F(bole * height) stem(0)

# t runs from 0 to 1 along each axis, and c from the bottom of the crown to its top.
rule stem(c) when(c < 0.95) = >(rand(25, 50)) whorl(c, 5, (1 - bole) * height * mix(0.058, 0.036, c)) \
    ~(0.6) T(0.4) stem(c + mix(0.058, 0.036, c))
rule stem(c) = crest(0.9) F(0.3 * unit) crest(0.7) F(0.3 * unit) crest(0.5) F(0.3 * unit) \
    [ L(0.7 * spray, 0.3 * spray) ] >(90) L(0.7 * spray, 0.3 * spray) F(0.3 * unit)

rule crest(size) = >(45) tip(size) tip(size) tip(size) tip(size)
rule tip(size) = >(90) [ &(52) >(rand(-40, 40)) L(size * spray, 0.62 * size * spray) ]

rule whorl(c, left, gap) when(left > 0) = >(72 + rand(-14, 14)) F(gap / 12) \
    [ &(mix(108, 62, c^1.6) + rand(-6, 6)) $ bough(unit * spread * rand(0.85, 1.1) * (0.25 + 3.9 * (1 - c)^0.95), 0) ] \
    whorl(c, left - 1, gap)
rule whorl(c, left, gap) = F(gap * 7 / 12)

# Side branches come at a fixed distance apart, so a short bough has few.
rule bough(size, t) when(t < 1) = F(0.26 * unit) ~(2) T(0.075 * (t - 0.35)) $ comb(size, t) \
    F(0.26 * unit) pair(size * (1 - t), t) bough(size, t + 0.52 * unit / size)
rule bough(size, t) = frond(0.9)

rule comb(size, t) when(t > 0.12 || size < 2 * unit) = [ +(rand(-25, 25)) frond(0.9) ] [ hang(0.9) ]

rule pair(rest, t) when(t < 0.15 && rest > 2 * unit) =
rule pair(rest, t) when(rest < 0.75 * unit) = [ +(48) frond(0.8) ] [ -(48) frond(0.8) ]
rule pair(rest, t) = [ +(rand(45, 62)) branch(0.15 * unit + 0.22 * rest) ] \
    [ -(rand(45, 62)) branch(0.15 * unit + 0.22 * rest) ]

rule branch(size) = T(-0.14) [ frond(0.9) ] F(size / 2) twig(size) F(size / 2) T(-0.1) [ hang(0.8) ] frond(0.9)

rule twig(size) weight(size / unit) = [ T(-0.6) ~(15) F(0.15 * unit) [ hang(0.9) ] F(0.2 * unit) hang(0.8) ]
rule twig(size) weight(0.6) = [ hang(0.9) ]

rule frond(size) = $ ~(16) L(size * spray * rand(0.85, 1.15), 0.62 * size * spray)
rule hang(size) = T(-0.62) ~(14) >(rand(0, 180)) L(size * spray * rand(0.8, 1.15), 0.62 * size * spray)
