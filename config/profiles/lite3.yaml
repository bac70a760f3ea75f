name: lite3
description: DEEP Robotics Lite3 on Lite3_ROS's topics
topics:
  base: leg_odom2
  joints: joint_states
  imu: imu/data
sensors:
  odometry: leg_odom2
legs: {kind: twist, command: cmd_vel}
