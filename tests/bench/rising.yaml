sough: 1
viewers:
  - { path: apart }
commands:
  - { time: 8, wind: { speed: 14 } }
  - { time: 13, wind: { speed: 25 } }
