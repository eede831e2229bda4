# 10,000 soft plants, one to every 4 m², in four beds with paths 2.5 m wide between them.
# paths/garden.yaml is a camera path that comes close enough to need their finer cages.
sough: 1
seed: 11
wind: {speed: 5, direction: 270, turbulence: 0.3}
terrain: {relief: 3, spacing: 180}

species:
  hedge: {preset: hedge, height: [1.2, 1.7], variants: 1}
  banana: {preset: banana, height: [2.1, 2.9], variants: 1}
  cactus: {preset: cactus, height: [1.3, 2.1], variants: 1}

stands:
  - {species: [hedge, banana, cactus], scatter: {size: [100, 100], at: [-51.25, -51.25], per_hectare: 2500}}
  - {species: [hedge, banana, cactus], scatter: {size: [100, 100], at: [51.25, -51.25], per_hectare: 2500}}
  - {species: [hedge, banana, cactus], scatter: {size: [100, 100], at: [-51.25, 51.25], per_hectare: 2500}}
  - {species: [hedge, banana, cactus], scatter: {size: [100, 100], at: [51.25, 51.25], per_hectare: 2500}}
