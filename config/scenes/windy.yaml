scene_id: windy
description: Across an open terrace, in gusts and with a shove every few seconds

objects:
  water_source: {type: table, position: [0.0, 2.0, 0.0], dimensions: [1.0, 0.8, 0.8]}
  water_bottle: {type: cylinder, position: [0.0, 2.0, 0.9], radius: 0.04, height: 0.2, mass: 0.5}
  delivery_destination: {type: table, position: [6.0, 1.0, 0.0], dimensions: [0.8, 1.0, 0.8]}

robot_start_pose: {position: [1.5, -1.0, 0.0]}
variation: {table_position_m: 0.15, table_yaw_rad: 0.15}
success_conditions: {max_time_seconds: 120}
conditions: {wind_n: 25, shove_n_s: 12}
