sough 1
height 6
diameter 0.02 * height
bark papery
leaf_color 122 156 58
let gap = max(height / 3, sqrt(2)^2 - 1)
axiom stem(0)
rule stem(t) when(t < 1 && y >= 0) = F(gap) ~(3) T(0.2) >(137.5) limb(t) stem(t + 1/3)
rule limb(t) when(t > 0.3) weight(3) = [ &(60) $ F(mix(1, 2, t)) \
    [ +(rand(-60, 60)) L(0.3, 0.2) ] ]
rule limb(t) weight(1) =
