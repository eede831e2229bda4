sough: 1
seed: 7
lod_window: 5
wind: {speed: 6, direction: 270, turbulence: 0.3}
terrain: {relief: 2, spacing: 80}
species:
  fork: {file: fork.ls, height: 6, variants: 1}
trees:
  - {species: fork, at: [0, 0], heading: 90}
  - {species: fork, id: 90017, at: [4, 0.5, 4], rotation: [0, 0, 0, 1], scale: 1.2}
stands:
  - {species: [fork], scatter: {size: [20, 20], per_hectare: 100, at: [24, 24]}}
