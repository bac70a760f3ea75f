scene_id: unseen
description: Another floor plan for every seed, with other tables and another bottle

# The plan moves the tables, with their bottles, and the start. Only their sizes are taken from here.
objects:
  water_source: {type: table, position: [0.0, 2.0, 0.0], dimensions: [1.1, 0.6, 0.82]}
  water_bottle: {type: cylinder, position: [0.0, 2.0, 0.93], radius: 0.04, height: 0.22, mass: 0.5}
  delivery_destination: {type: table, position: [4.0, 2.0, 0.0], dimensions: [1.2, 0.7, 0.82]}

robot_start_pose: {position: [2.0, 0.0, 0.0]}

generate:
  length_m: [8.0, 10.0]
  width_m: [5.5, 7.0]
  rooms: [2, 3]
  smallest_room_m: 3.2
  doorway_m: [1.1, 1.5]
  wall_height_m: 2.0
  furniture: [4, 7]
  furniture_size_m: [0.4, 1.1]
  furniture_height_m: [0.75, 1.6]  # above a level lidar

variation:
  start_position_m: 0.1
  table_height_m: 0.12
  bottle_radius_m: 0.01
  bottle_height_m: 0.06
  bottle_colours: true
  furniture_colours: true

success_conditions: {max_time_seconds: 240}
