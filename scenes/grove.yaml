# A small wood around a clearing.
sough: 1
seed: 7
wind: {speed: 5, direction: 270, turbulence: 0.3}
stands:
  - {species: [birch], scatter: {size: [130, 130], per_hectare: 180, clearing: 16}}
