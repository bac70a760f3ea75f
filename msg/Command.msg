# One control period's command. NaN means that nothing was given for that entry.
float64[3] twist            # forwards and leftwards in m/s, anticlockwise in rad/s, in base_link
float64[6] arm_rad
float64 gripper_m           # the opening
float64[] joint_positions   # in the order of the robot's joints; empty at the velocity level
float64[] joint_torques
