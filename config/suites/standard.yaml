name: standard
version: 1
description: Fifty episodes each of ten scenes, with tables and bottles moved too far to be found without looking
seed: 20000
episodes: 50
variation: {table_position_m: 0.4, table_yaw_rad: 0.3, bottle_position_m: 0.3}
scenes: [basic, cluttered, crowd, ramp, stairs, rough, windy, round_trip, multi, unseen]
