name: quick
version: 1
description: Three episodes each of four scenes, as a check while you work
episodes: 3
scenes:
  - {scene: basic, seed: 10000}
  - {scene: cluttered, seed: 10100}
  - {scene: crowd, seed: 10200}
  - {scene: stairs, seed: 10300}
