scene_id: multi
description: Three bottles to three tables, in order

objects:
  kitchen: {type: table, position: [-2.9, 0.0, 0.0], dimensions: [0.7, 1.0, 0.85]}
  water: {type: cylinder, position: [-2.9, 0.0, 0.95], radius: 0.04, height: 0.2, mass: 0.5, colour: [0.1, 0.4, 0.9]}
  desk: {type: table, position: [-1.5, 2.5, 0.0], dimensions: [1.0, 0.7, 0.75]}
  counter: {type: table, position: [1.5, 2.5, 0.0], dimensions: [1.0, 0.7, 0.9]}
  juice: {type: cylinder, position: [1.5, 2.5, 1.01], radius: 0.035, height: 0.22, mass: 0.6, colour: [0.95, 0.5, 0.1]}
  bench: {type: table, position: [2.9, 0.0, 0.0], dimensions: [0.7, 1.0, 0.8]}
  sideboard: {type: table, position: [1.5, -2.5, 0.0], dimensions: [1.0, 0.7, 0.8]}
  tea: {type: cylinder, position: [1.5, -2.5, 0.89], radius: 0.045, height: 0.18, mass: 0.4, colour: [0.1, 0.7, 0.2]}
  trolley: {type: table, position: [-1.5, -2.5, 0.0], dimensions: [1.0, 0.7, 0.7]}

deliveries:
  - {bottle: water, destination: desk}
  - {bottle: juice, destination: bench}
  - {bottle: tea, destination: trolley}

robot_start_pose: {position: [0.0, 0.0, 0.0]}
variation: {table_position_m: 0.15, table_yaw_rad: 0.15}
success_conditions: {max_time_seconds: 300}
