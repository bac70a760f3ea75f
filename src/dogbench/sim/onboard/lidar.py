"""The planar lidar."""

import math

import numpy as np

from dogbench.episode.observation import Observation
from dogbench.episode.readings import Scan
from dogbench.sim.backend import State
from dogbench.sim.onboard.noise import Noise
from dogbench.sim.onboard.shutter import Shutter
from dogbench.sim.optics.sweep import fan, ranges_m
from dogbench.sim.optics.world import World
from dogbench.task.conditions import Conditions
from dogbench.task.sensor_poses import lidar_pose
from dogbench.task.task import Task

_RANGE_M = 0.01


class Scanner:
    def __init__(self, task: Task, conditions: Conditions, seed: int) -> None:
        self._robot, lidar = task.robot, task.robot.lidar
        self._world = World(task, with_robot=False)
        # A LaserScan holds its angles as float32, and must describe the very same beams.
        self._first_rad, self._step_rad = float(np.float32(-math.pi)), float(np.float32(math.tau / lidar.beams))
        self._beams = fan(self._first_rad + self._step_rad * np.arange(lidar.beams))
        self._shutter = Shutter(seed, "scans", lidar.rate_hz, conditions.dropped_frames)
        self._noise = Noise(seed, lidar=np.full(lidar.beams, conditions.sensor_noise * _RANGE_M))
        self._latest: Scan | None = None

    def read(self, state: State, seen: Observation) -> Scan | None:
        if self._shutter.opens(seen.time_s):
            found_m = ranges_m(self._world.at(state), lidar_pose(self._robot, state.base_pose), self._beams)
            found_m += self._noise.row(self._shutter.number)
            nearest_m, farthest_m = self._robot.lidar.range_m
            found_m[(found_m < nearest_m) | (found_m > farthest_m)] = np.inf
            pose = lidar_pose(self._robot, seen.base_position_m.tolist() + seen.base_quat_xyzw.tolist())
            self._latest = Scan(seen.time_s, pose, found_m, self._first_rad, self._step_rad)
        return self._latest
