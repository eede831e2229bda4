sough: 1
viewers:
  - { path: apart, count: 4 }
commands:
  - { time: 0, wind: { speed: 0 } }
  - { time: 12, wind: { speed: 25 } }
  - { time: 27, wind: { speed: 0 } }
