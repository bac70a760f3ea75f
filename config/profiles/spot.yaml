name: spot
description: Boston Dynamics Spot with its arm, on spot_ros2's topics
topics:
  base: odometry
  joints: joint_states
  contacts: status/feet
sensors:
  odometry: odometry
  color: camera/hand/image
  color_info: camera/hand/camera_info
  depth: depth/hand/image
  depth_info: depth/hand/camera_info
  points: velodyne/points  # only with the driver's use_velodyne
joint_names:
  front_left_hip_x: FL_hip_joint
  front_left_hip_y: FL_thigh_joint
  front_left_knee: FL_calf_joint
  front_right_hip_x: FR_hip_joint
  front_right_hip_y: FR_thigh_joint
  front_right_knee: FR_calf_joint
  rear_left_hip_x: RL_hip_joint
  rear_left_hip_y: RL_thigh_joint
  rear_left_knee: RL_calf_joint
  rear_right_hip_x: RR_hip_joint
  rear_right_hip_y: RR_thigh_joint
  rear_right_knee: RR_calf_joint
  arm_sh0: arm_yaw
  arm_sh1: arm_shoulder
  arm_el0: arm_elbow
  arm_el1: arm_forearm_roll
  arm_wr0: arm_wrist_pitch
  arm_wr1: arm_wrist_roll
gripper:
  joint: arm_f1x
  open: -1.57
  opening_m: 0.175  # an estimate; the jaw is hinged, so widths in between are rough
  open_service: open_gripper
  close_service: close_gripper
legs: {kind: twist, command: cmd_vel, stand: stand, stop: stop}
# spot_ros2 makes one blocking call for each command, and its stop waits behind those that are queued.
arm: {kind: joint_state, command: arm_joint_commands, rate_hz: 10}
