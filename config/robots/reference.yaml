# A 45 kg dog with a six-joint arm, in the class of Spot. The figures are a design of our own, not a vendor's.
name: reference
description: 45 kg quadruped with a six-joint arm and a 150 mm gripper

standing_height_m: 0.55  # of the trunk's centre
footprint: {front_m: 0.48, rear_m: 0.58, half_width_m: 0.24}  # from the trunk's centre, with knees and stowed arm
working_reach_m: 1.15  # planar, from the trunk's centre to the bottle

trunk:
  size_m: [0.7, 0.24, 0.15]
  mass_kg: 22.0

legs:  # lists are hip, thigh, calf
  hip_position_m: [0.3, 0.09]  # of the front left hip; the others mirror it
  lengths_m: [0.09, 0.35, 0.35]  # the hip's length points sideways
  masses_kg: [1.2, 2.0, 0.6]
  foot_radius_m: 0.035
  rotor_inertia_kg_m2: 0.04
  ranges_rad: [[-0.8, 0.8], [-0.9, 2.6], [-2.75, -0.25]]
  torque_limits_n_m: [120, 120, 180]
  speed_limits_rad_s: [20, 20, 20]

arm:  # lists are yaw, shoulder, elbow, forearm roll, wrist pitch, wrist roll
  shoulder_position_m: [0.25, 0.0, 0.175]
  upper_arm_m: 0.45
  forearm_m: 0.45
  hand_m: 0.17  # from the wrist to the middle of the jaws
  masses_kg: [2.0, 2.0, 1.2, 0.8, 0.6, 0.8]
  ranges_rad: [[-2.6, 2.6], [-3.0, 0.5], [0.0, 3.0], [-2.8, 2.8], [-1.8, 1.8], [-2.8, 2.8]]
  torque_limits_n_m: [60, 90, 60, 20, 20, 20]
  speed_limits_rad_s: [3, 3, 3, 4, 4, 4]
  stowed_rad: [0.0, -2.7, 2.85, 0.0, -0.15, 0.0]
  payload_kg: 2.0

gripper:
  max_opening_m: 0.15
  force_n: 40  # of each finger
  speed_m_s: 0.25  # of the opening
  finger_mass_kg: 0.2

gait:
  period_s: 0.35
  foot_lift_m: 0.06
  max_twist: [1.2, 0.5, 1.5]  # forwards and sideways in m/s, turning in rad/s
  max_acceleration: [1.5, 1.0, 3.0]
