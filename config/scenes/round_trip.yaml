scene_id: round_trip
description: Round a pillar to the other table, and back to the start

objects:
  water_source: {type: table, position: [-0.5, 3.0, 0.0], dimensions: [1.0, 0.8, 0.8]}
  water_bottle: {type: cylinder, position: [-0.5, 3.0, 0.9], radius: 0.04, height: 0.2, mass: 0.5}
  delivery_destination: {type: table, position: [5.0, 2.4, 0.0], dimensions: [0.8, 1.0, 0.75]}
  pillar: {type: box, position: [2.2, 2.2, 0.0], dimensions: [0.5, 0.5, 2.2]}

robot_start_pose: {position: [0.8, -0.6, 0.0], orientation: [0, 0, 0.7071068, 0.7071068]}
variation:
  table_position_m: 0.15
  table_yaw_rad: 0.15
  objects:
    pillar: {position_m: 0.3}
success_conditions: {robot_near_start: true, max_time_seconds: 180}
