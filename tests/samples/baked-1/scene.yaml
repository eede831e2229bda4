sough: 1
seed: 7
world: every part
wind: {file: mast.csv}
terrain: {file: hill.asc}
damage: {wind: true, strength: 0.8}
meshes: [{file: wall.obj}]
species:
  sprig: {file: ../models-1/sprig.ls, height: 6, variants: 1}
  post:
    file: ../soft-1/post.node
    soft: {kind: tets, modulus: 3e4, density: 60, pins: root, pin_depth: 0.1}
trees:
  - {species: sprig, at: [0, 0], heading: 90}
  - {species: post, at: [1, -2], scale: 1.2}
  - {species: sprig, id: 90017, at: [4, 0.5, 4], rotation: [0.6, 0, 0, 0.8], scale: 1.2}
  - {species: sprig, id: 3, at: [-4, 4]}
stands:
  - {species: [sprig], scatter: {size: [20, 20], per_hectare: 100}}
