# A delivery that a Go2 with a Piper arm can do, on 4 x 3 m of floor.
scene_id: lab
description: A 0.5 l bottle from the edge of one desk to another, for go2_piper

objects:
  water_source:
    type: table
    position: [0.8, 2.7, 0.0]
    dimensions: [1.2, 0.6, 0.72]
  water_bottle:
    type: cylinder
    position: [0.8, 2.48, 0.82]  # its centre is 0.08 m from the front edge
    radius: 0.0325
    height: 0.2
    mass: 0.5
  delivery_destination:
    type: table
    position: [3.2, 2.7, 0.0]
    dimensions: [1.2, 0.6, 0.72]

robot_start_pose:
  position: [2.0, 0.9, 0.0]
  orientation: [0, 0, 0.7071068, 0.7071068]  # facing the tables

bounds: {x: [0.0, 4.0], y: [0.0, 3.0]}

variation:
  start_position_m: 0.2
  start_yaw_rad: 0.5
  bottle_position_m: 0.0  # the default would take it off the table or out of reach
  bottle_along_edge_m: 0.3

success_conditions:
  bottle_on_destination_table: true
  robot_near_start: false
  max_time_seconds: 120.0
