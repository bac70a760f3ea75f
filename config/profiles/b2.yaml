name: b2
description: Unitree B2 on unitree_ros2's topics, without an arm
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
legs: {kind: unitree, command: api/sport/request}
