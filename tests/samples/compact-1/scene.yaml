sough: 1
seed: 7
wind: {speed: 9}
species:
  sprig: {file: ../models-1/sprig.ls, height: 6, variants: 1}
trees:
  - {species: sprig, at: [0, 0], heading: 90}
