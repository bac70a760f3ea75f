name: rehearsal_onboard
description: The emulator's Go2 and Piper with a lidar and a wrist camera, and no motion capture
based_on: go2_piper
sensors:
  points: none
  scan: scan
  color: camera/color/image_raw
  color_info: camera/color/camera_info
  depth: camera/aligned_depth_to_color/image_raw
  depth_info: camera/aligned_depth_to_color/camera_info
