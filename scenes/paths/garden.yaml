# Along the edge of one of the garden's beds, looking closely at its plants, which then need their finer cages.
#   sough eval scenes/garden.yaml --path scenes/paths/garden.yaml --policy error,fixed:0
sough: 1
path:
  - {time: 0, eye: [0.3, 1.6, 0], look: [4, 1.5, -4], fov: 30}
  - {time: 6, eye: [0.3, 1.6, -4], look: [4, 1.5, -7], fov: 20}
