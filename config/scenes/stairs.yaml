scene_id: stairs
description: Up four steps of 8 to 9 cm for the bottle, and down again with it

objects:
  stairs: {type: stairs, position: [0.7, 0.0, 0.0], dimensions: [1.4, 2.0, 0.34], steps: 4}
  # So wide that the arm cannot reach its table from the floor.
  platform: {type: platform, position: [3.65, 0.0, 0.0], dimensions: [4.5, 4.0, 0.34]}
  water_source: {type: table, position: [4.1, 0.0, 0.34], dimensions: [0.8, 1.0, 0.8]}
  water_bottle: {type: cylinder, position: [4.1, 0.0, 1.24], radius: 0.04, height: 0.2, mass: 0.5}
  delivery_destination: {type: table, position: [-2.0, 2.0, 0.0], dimensions: [1.0, 0.8, 0.8]}

robot_start_pose: {position: [-1.6, -0.5, 0.0]}
variation: {table_position_m: 0.15, table_yaw_rad: 0.15, ground_height_share: 0.05}
success_conditions: {max_time_seconds: 180}
