scene_id: ramp
description: Up a ramp of 10 to 12 degrees, to a table on a platform

objects:
  water_source: {type: table, position: [-2.0, 2.0, 0.0], dimensions: [1.0, 0.8, 0.8]}
  water_bottle: {type: cylinder, position: [-2.0, 2.0, 0.9], radius: 0.04, height: 0.2, mass: 0.5}
  ramp: {type: ramp, position: [1.0, 0.0, 0.0], dimensions: [2.0, 2.0, 0.39]}
  # So wide that the arm cannot reach its table from the floor.
  platform: {type: platform, position: [4.25, 0.0, 0.0], dimensions: [4.5, 4.0, 0.39]}
  delivery_destination: {type: table, position: [4.7, 0.0, 0.39], dimensions: [0.8, 1.0, 0.8]}

robot_start_pose: {position: [-3.0, -0.8, 0.0]}
variation: {table_position_m: 0.15, table_yaw_rad: 0.15, ground_height_share: 0.06}
success_conditions: {max_time_seconds: 180}
