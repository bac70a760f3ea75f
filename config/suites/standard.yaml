name: standard
version: 1
description: Fifty episodes each of ten scenes, with tables and bottles moved so far that not looking leaves only luck
episodes: 50
variation: {table_position_m: 0.4, table_yaw_rad: 0.3, bottle_position_m: 0.3}
scenes:  # with seeds of their own, so that no two share their sensors' errors
  - {scene: basic, seed: 20000}
  - {scene: cluttered, seed: 20100}
  - {scene: crowd, seed: 20200}
  - {scene: ramp, seed: 20300}
  - {scene: stairs, seed: 20400}
  - {scene: rough, seed: 20500}
  - {scene: windy, seed: 20600}
  - {scene: round_trip, seed: 20700}
  - {scene: multi, seed: 20800}
  - {scene: unseen, seed: 20900}
