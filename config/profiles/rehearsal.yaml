name: rehearsal
description: The emulator's Go2 and Piper, with motion capture as a survey would find it
based_on: go2_piper
topics:
  base: mocap/dog/pose
  bottle: mocap/bottle/pose
sensors:
  points: none
frames:
  mocap: {position: [1.2, -0.4, 0.0], yaw: 0.6}
markers:
  base: {position: [0.12, 0.0, -0.09], yaw: -0.2}
  bottle: {position: [0.0, 0.0, -0.11]}
