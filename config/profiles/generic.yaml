name: generic
description: A ROS 2 dog on the usual topic names
topics:
  base: odom
  joints: joint_states
  imu: imu/data
sensors:
  odometry: odom
  color: camera/color/image_raw
  color_info: camera/color/camera_info
  depth: camera/depth/image_rect_raw
  depth_info: camera/depth/camera_info
  scan: scan
legs: {kind: twist, command: cmd_vel}
