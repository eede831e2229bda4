sough: 1
seed: 7
lod_window: 10
wind: {speed: 4, direction: 270, turbulence: 0.3, canopy_height: 5}
terrain: {relief: 3, spacing: 60}
species:
  a: &a {file: ../cwd/tests/fuzz/corpus/lsystem/fork.ls, height: [4, 6], variants: 1, leaves: false, stiffness: [1, 0.5]}
trees:
  - {species: a, at: [0, -20], height: 5, heading: 90}
  - {species: a, id: 90017, at: [4, 2.5, -9], rotation: [0, 0, 0, 1], scale: 1.2}
stands:
  - {species: [a], scatter: {size: [20, 20], per_hectare: 400, at: [5, 5], clearing: 2, version: 1}}
