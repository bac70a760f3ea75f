name: go2
description: Unitree Go2 on unitree_ros2's topics, without an arm
robot: go2_piper
topics:
  base: sportmodestate
  joints: lowstate
  imu: lowstate
  contacts: lowstate
clock: robot
sensors:
  odometry: sportmodestate
  battery: lowstate
  remote: wirelesscontroller
  points: utlidar/cloud
legs: {kind: unitree, command: api/sport/request}
