# A Unitree Go2 with an AgileX Piper arm and its 100 mm gripper. Nothing here was measured on a robot.
#   published: from the vendors' model files and manuals (unitree_ros, piper_ros)
#   derived:   calculated from published figures
#   estimate:  our own
name: go2_piper
description: Unitree Go2 with an AgileX Piper arm and a 100 mm gripper, 21 kg

standing_height_m: 0.32  # estimate
footprint: {front_m: 0.34, rear_m: 0.38, half_width_m: 0.17}  # estimate, with the head, which the model lacks
# Estimate. Well short of the stretched arm, where lifting a bottle asks more of the elbow than a speed limit may allow.
working_reach_m: 0.55

trunk:
  size_m: [0.3762, 0.0935, 0.114]  # published
  mass_kg: 7.991  # derived: the dog's 16.087 kg less its legs

legs:  # lists are hip, thigh, calf; published unless marked
  hip_position_m: [0.1934, 0.0465]
  lengths_m: [0.0955, 0.213, 0.213]
  masses_kg: [0.678, 1.152, 0.194]  # the calf's 0.154 kg and the foot's 0.04 kg
  foot_radius_m: 0.022
  rotor_inertia_kg_m2: 0.01  # estimate
  # The thigh has what the front (-1.5708 to 3.4907) and the rear (-0.5236 to 4.5379) have in common.
  ranges_rad: [[-1.0472, 1.0472], [-0.5236, 3.4907], [-2.7227, -0.83776]]
  torque_limits_n_m: [23.7, 23.7, 45.43]
  speed_limits_rad_s: [30.1, 30.1, 15.7]

# Lists are the Piper's joints 1 to 6. Our angle is the Piper's plus [0, -3.0057, 2.8310, 0, 0.0874, 0], with the same
# signs; the offsets are derived from its URDF.
arm:
  # The shoulder is 0.123 m (published) above a plate, which we put 0.02 m over the trunk and 0.08 m forward (estimate).
  shoulder_position_m: [0.08, 0.0, 0.2]
  upper_arm_m: 0.285  # published
  forearm_m: 0.252  # published
  hand_m: 0.2  # estimate: the finger tips are 0.091 + 0.135 m (published) from the wrist
  # With the fingers, 4.2 kg of arm (reported, not confirmed) and 0.5 kg of gripper (estimate). The shares are estimates.
  masses_kg: [1.7, 1.2, 0.5, 0.4, 0.4, 0.4]
  # Derived: the offsets added to the published ±150°, 0 to 180°, -170 to 0°, ±100°, ±70° and ±120°.
  ranges_rad:
    [[-2.618, 2.618], [-3.0057, 0.1359], [-0.1361, 2.831], [-1.7453, 1.7453], [-1.1343, 1.3091], [-2.0944, 2.0944]]
  torque_limits_n_m: [20, 25, 20, 6, 6, 6]  # estimate: enough for the payload at full reach
  speed_limits_rad_s: [3, 3, 3, 3, 3, 3]  # estimate
  stowed_rad: [0.0, -2.9957, 2.821, 0.0, 0.0874, 0.0]  # the Piper's folded zero pose, 0.01 rad inside its limits
  payload_kg: 1.5  # published

gripper:
  max_opening_m: 0.1  # published
  force_n: 40  # estimate
  speed_m_s: 0.2  # estimate
  finger_mass_kg: 0.05  # estimate

gait:  # estimates for the simulator's trot; a real Go2 walks with its maker's controller
  period_s: 0.31
  foot_lift_m: 0.05
  max_twist: [0.6, 0.4, 1.0]
  max_acceleration: [1.0, 0.8, 2.5]
