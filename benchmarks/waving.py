"""An agent that keeps legs, arm and gripper busy for as long as a soak lasts."""

import math

from dogbench import Action


class Waving:
    def reset(self, task):
        self.home, self.stowed = complex(*task.scene.robot_start_pose.position[:2]), task.robot.arm.stowed_rad

    def act(self, observation):
        yaw, swing = observation.base_yaw_rad, math.sin(observation.time_s)
        back = (self.home - complex(*observation.base_position_m[:2])) * complex(math.cos(yaw), -math.sin(yaw))
        return Action((back.real, back.imag, 0.3), (0.3 * swing, *self.stowed[1:]), 0.05 + 0.04 * swing)
