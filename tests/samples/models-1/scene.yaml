sough: 1
seed: 7
terrain: {relief: 2, spacing: 80}
species:
  sprig: {file: sprig.ls, height: 6, variants: 1}
trees:
  - {species: sprig, at: [0, 0], heading: 90}
  - {species: sprig, id: 90017, at: [4, 0.5, 4], rotation: [0.6, 0, 0, 0.8], scale: 1.2}
stands:
  - {species: [sprig], scatter: {size: [20, 20], per_hectare: 100, at: [24, 24]}}
