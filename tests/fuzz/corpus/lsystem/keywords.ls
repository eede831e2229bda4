recursion 3
angle 30
thickness 20
axiom FA
rule A = ![+FA][-FA]?~(5)
