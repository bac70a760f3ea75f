name: quick
version: 1
description: Three episodes each of four scenes, as a check while you work
seed: 10000
episodes: 3
scenes: [basic, cluttered, crowd, stairs]
