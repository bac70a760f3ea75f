name: b2
description: Unitree B2 on unitree_ros2's topics, without an arm
topics:
  base: sportmodestate
  joints: lowstate
  imu: lowstate
  contacts: lowstate
sensors:
  odometry: sportmodestate
  battery: lowstate
  remote: wirelesscontroller
legs: {kind: unitree, command: api/sport/request}
