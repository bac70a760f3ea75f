name: go2_piper
description: Unitree Go2 with an AgileX Piper on piper_ros's topics
based_on: go2
topics:
  joints: lowstate+joint_states_single
joint_names:
  joint1: arm_yaw
  joint2: arm_shoulder
  joint3: arm_elbow
  joint4: arm_forearm_roll
  joint5: arm_wrist_pitch
  joint6: arm_wrist_roll
# From the Piper's URDF. Its zero is folded up, and ours points straight ahead.
joint_offsets_rad: {arm_shoulder: -3.0057, arm_elbow: 2.8310, arm_wrist_pitch: 0.0874}
gripper: {joint: gripper, open: 0.1, opening_m: 0.1}
arm: {kind: piper, command: joint_ctrl_single}
