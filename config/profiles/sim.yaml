# Names are relative, so they hold under any namespace.
name: sim
description: dogbench's own simulator
topics:
  base: truth/odom
  joints: joint_states
  imu: imu/data
  contacts: contacts
  bottle: truth/bottle
  events: episode/events
  commands: commands
contacts_cover: [feet, gripper, body]
