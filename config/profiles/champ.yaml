name: champ
description: Any dog that walks by CHAMP
topics:
  base: odom
  joints: joint_states
  imu: imu/data
  contacts: foot_contacts
yaw_only: true
sensors:
  odometry: odom
  scan: scan
# Those of CHAMP's own model. A robot's configuration may name them otherwise.
joint_names:
  lf_hip_joint: FL_hip_joint
  lf_upper_leg_joint: FL_thigh_joint
  lf_lower_leg_joint: FL_calf_joint
  rf_hip_joint: FR_hip_joint
  rf_upper_leg_joint: FR_thigh_joint
  rf_lower_leg_joint: FR_calf_joint
  lh_hip_joint: RL_hip_joint
  lh_upper_leg_joint: RL_thigh_joint
  lh_lower_leg_joint: RL_calf_joint
  rh_hip_joint: RR_hip_joint
  rh_upper_leg_joint: RR_thigh_joint
  rh_lower_leg_joint: RR_calf_joint
legs: {kind: twist, command: cmd_vel}
