geometry_msgs/Point foot_position_rt_body
uint8 contact  # 1 is touching, 2 is lifted
