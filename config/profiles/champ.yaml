name: champ
description: Any dog that walks by CHAMP
topics:
  base: odom
  joints: joint_states
  imu: imu/data
  contacts: foot_contacts
sensors:
  odometry: odom
  scan: scan
legs: {kind: twist, command: cmd_vel}
