scene_id: crowd
description: Across a hall in which three people walk to and fro

objects:
  water_source: {type: table, position: [-1.2, 1.5, 0.0], dimensions: [1.0, 0.8, 0.8]}
  water_bottle: {type: cylinder, position: [-1.2, 1.5, 0.9], radius: 0.04, height: 0.2, mass: 0.5}
  delivery_destination: {type: table, position: [8.0, 0.5, 0.0], dimensions: [0.8, 1.0, 0.8]}
  first: {type: person, position: [1.8, -2.5, 0.0], radius: 0.25, height: 1.75, path: [[1.8, 3.5]], speed_m_s: 0.8}
  second: {type: person, position: [3.8, 3.5, 0.0], radius: 0.25, height: 1.65, path: [[3.2, -2.5]], speed_m_s: 0.7}
  third: {type: person, position: [5.0, -2.5, 0.0], radius: 0.25, height: 1.8, path: [[5.4, 3.5]], speed_m_s: 0.9}

robot_start_pose: {position: [-0.5, -1.2, 0.0], orientation: [0, 0, 0.7071068, 0.7071068]}
variation: {table_position_m: 0.15, table_yaw_rad: 0.15, walker_start_share: 1.0, walker_speed_m_s: 0.2}
success_conditions: {max_time_seconds: 180}
