sough: 1
world: a
damage: {wind: true, strength: 0.5, expire: 9}
species:
  a: {file: ../cwd/tests/samples/soft-1/post.node, soft: {kind: lattice, elements: 30, modulus: 1e4, pins: top}}
  b: {preset: banana, soft: {elements: 40, thickness: 0.01, lift: 1, self_collision: false}, stiffness: 2}
trees: [{species: a}, {species: b, at: [3, 0]}]
