scene_id: cluttered
description: From a kitchen through a doorway to an office, round the furniture

# Everything reaches above 0.65 m, so that a level lidar sees it.
objects:
  water_source: {type: table, position: [1.0, 4.4, 0.0], dimensions: [0.6, 1.1, 0.8]}
  water_bottle: {type: cylinder, position: [1.0, 4.4, 0.9], radius: 0.04, height: 0.2, mass: 0.5}
  delivery_destination: {type: table, position: [9.0, 4.3, 0.0], dimensions: [0.7, 1.2, 0.75]}

  south_wall: {type: box, position: [5.0, 0.0, 0.0], dimensions: [10.1, 0.1, 2.0]}
  north_wall: {type: box, position: [5.0, 6.0, 0.0], dimensions: [10.1, 0.1, 2.0]}
  west_wall: {type: box, position: [0.0, 3.0, 0.0], dimensions: [0.1, 5.9, 2.0]}
  east_wall: {type: box, position: [10.0, 3.0, 0.0], dimensions: [0.1, 5.9, 2.0]}
  # The doorway between these two is 1.1 m wide.
  south_partition: {type: box, position: [4.5, 0.85, 0.0], dimensions: [0.1, 1.7, 2.0]}
  north_partition: {type: box, position: [4.5, 4.4, 0.0], dimensions: [0.1, 3.2, 2.0]}

  fridge: {type: box, position: [4.05, 5.1, 0.0], dimensions: [0.7, 0.7, 1.7]}
  cupboard: {type: box, position: [1.4, 0.35, 0.0], dimensions: [1.6, 0.5, 0.9]}
  bin: {type: box, position: [0.35, 2.0, 0.0], dimensions: [0.4, 0.4, 0.75]}
  chair: {type: box, position: [6.7, 3.2, 0.0], dimensions: [0.5, 0.5, 0.9]}
  shelves: {type: box, position: [5.9, 5.7, 0.0], dimensions: [1.6, 0.4, 1.8]}
  sofa: {type: box, position: [7.8, 0.5, 0.0], dimensions: [1.9, 0.8, 0.8]}

robot_start_pose: {position: [2.6, 1.9, 0.0], orientation: [0, 0, 0.7071068, 0.7071068]}

variation:
  table_position_m: 0.15
  table_yaw_rad: 0.15
  furniture_colours: true
  objects:
    fridge: {position_m: [0, 0.4]}
    cupboard: {position_m: [0.5, 0]}
    bin: {position_m: [0, 0.5]}
    chair: {position_m: [0.25, 0.6], yaw_rad: 0.8}
    shelves: {position_m: [0.4, 0]}
    sofa: {position_m: [0.8, 0]}

success_conditions: {max_time_seconds: 180}
