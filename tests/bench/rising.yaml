sough: 1
viewers:
  - { path: apart }
commands:
  - { time: 11, wind: { speed: 14 } }
  - { time: 15, wind: { speed: 25 } }
