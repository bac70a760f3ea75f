scene_id: rough
description: Across 3 m of uneven tiles, up to 5 cm high

objects:
  water_source: {type: table, position: [-2.8, 0.9, 0.0], dimensions: [0.8, 1.0, 0.8]}
  water_bottle: {type: cylinder, position: [-2.8, 0.9, 0.9], radius: 0.04, height: 0.2, mass: 0.5}
  tiles: {type: rough, position: [1.6, 0.0, 0.0], dimensions: [3.2, 4.4, 0.05], tile_m: 0.4}
  delivery_destination: {type: table, position: [5.6, 0.0, 0.0], dimensions: [0.8, 1.0, 0.8]}
  # The room leaves no way round the tiles.
  north_wall: {type: box, position: [1.4, 2.25, 0.0], dimensions: [11.0, 0.1, 1.2]}
  south_wall: {type: box, position: [1.4, -2.25, 0.0], dimensions: [11.0, 0.1, 1.2]}
  west_wall: {type: box, position: [-4.05, 0.0, 0.0], dimensions: [0.1, 4.4, 1.2]}
  east_wall: {type: box, position: [6.85, 0.0, 0.0], dimensions: [0.1, 4.4, 1.2]}

robot_start_pose: {position: [-1.2, -1.0, 0.0], orientation: [0, 0, 0.7071068, 0.7071068]}
variation: {table_position_m: 0.15, table_yaw_rad: 0.15, rough_patterns: true}
success_conditions: {max_time_seconds: 180}
