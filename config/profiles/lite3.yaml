name: lite3
description: DEEP Robotics Lite3 on Lite3_ROS's topics
topics:
  base: leg_odom2
  joints: joint_states
  imu: imu/data
clock: robot
yaw_only: true
sensors:
  odometry: leg_odom2
joint_names:
  LF_Joint: FL_hip_joint
  LF_Joint_1: FL_thigh_joint
  LF_Joint_2: FL_calf_joint
  RF_Joint: FR_hip_joint
  RF_Joint_1: FR_thigh_joint
  RF_Joint_2: FR_calf_joint
  LB_Joint: RL_hip_joint
  LB_Joint_1: RL_thigh_joint
  LB_Joint_2: RL_calf_joint
  RB_Joint: RR_hip_joint
  RB_Joint_1: RR_thigh_joint
  RB_Joint_2: RR_calf_joint
# The vendor's URDF has our zero, but turns every joint the other way.
reversed_joints:
  - FL_hip_joint
  - FL_thigh_joint
  - FL_calf_joint
  - FR_hip_joint
  - FR_thigh_joint
  - FR_calf_joint
  - RL_hip_joint
  - RL_thigh_joint
  - RL_calf_joint
  - RR_hip_joint
  - RR_thigh_joint
  - RR_calf_joint
legs: {kind: twist, command: cmd_vel}
