sough: 1
seed: 2
wind: {speed: 12, direction: 250}
species:
  post:
    file: post.node
    soft: {kind: tets, material: neohookean, modulus: 3e4, poisson: 0.35, density: 60, damping_ratio: 0.2, drag: 1, pins: root, pin_depth: 0.1, self_collision: false}
trees:
  - {species: post, at: [1, -2], heading: 40, scale: 1.2}
