sough: 1
viewers:
  - { path: apart, collider: 1 }
