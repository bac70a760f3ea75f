"""From the true state to what an agent is shown."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.observation import NOBODY, Observation
from dogbench.sim.backend import State
from dogbench.sim.onboard.noise import Noise
from dogbench.task.conditions import conditions_of
from dogbench.task.frames import quat_of_yaw, yaw_of
from dogbench.task.robot import FINGER_JOINTS, JOINTS, LEGS
from dogbench.task.task import ONBOARD, Task

if TYPE_CHECKING:
    from dogbench.sim.onboard.camera import Imager
    from dogbench.sim.onboard.lidar import Scanner
    from dogbench.sim.onboard.odometry import Odometry

# Standard deviations of a joint's position, velocity and effort, and of a finger's.
_JOINT, _FINGER = (2e-4, 0.01, 0.1), (2e-5, 0.001, 0.1)
_FOOT_N, _GRIP_N = 2.0, 0.5
_UNKNOWN = (math.nan,) * 7


class Instruments:
    """``task`` is the true one. Of ``inputs``, "scan", "color" and "depth" count; the rest of the sensors are free."""

    def __init__(self, task: Task, seed: int, inputs: Collection[str]) -> None:
        conditions, is_onboard = conditions_of(task.scene.conditions), task.track == ONBOARD
        self._period, self._has_imu = -1, conditions.imu
        self._odometry: Odometry | None = None
        self._scanner: Scanner | None = None
        self._imager: Imager | None = None
        if is_onboard:
            from dogbench.sim.onboard import odometry

            self._odometry = odometry.Odometry(task, conditions, seed)
        if "scan" in inputs and conditions.lidar:
            from dogbench.sim.onboard import lidar

            self._scanner = lidar.Scanner(task, conditions, seed)
        color, depth = "color" in inputs and conditions.color, "depth" in inputs and conditions.depth
        if color or depth:
            from dogbench.sim.onboard import camera

            self._imager = camera.Imager(task, conditions, seed, color, depth)

        self._noise: Noise | None = None
        if is_onboard or conditions.force_noise_n or not conditions.forces:
            scale, bottles = conditions.sensor_noise * is_onboard, len(task.scene.deliveries)
            added_n = conditions.force_noise_n if conditions.forces else math.nan
            joints = [_FINGER if name in FINGER_JOINTS else _JOINT for name in JOINTS]
            self._noise = Noise(
                seed,
                joints=scale * np.array(joints).T.ravel(),
                feet=[math.hypot(scale * _FOOT_N, added_n)] * len(LEGS),
                grips=[math.hypot(scale * _GRIP_N, added_n)] * bottles,
            )
            self._noisy = _noisy_places(bottles)

    def observe(self, time_s: float, state: State) -> Observation:
        """To be called exactly once for each control period, from time 0."""
        self._period += 1
        pose, twist, bottles, people, imu = state.base_pose, state.base_twist, state.bottles, NOBODY, None
        if self._odometry:
            pose, twist, imu = self._odometry.read(self._period, state)
            bottles = [_UNKNOWN] * len(bottles)
            if not self._has_imu:  # the legs alone give a heading, and no tilt
                pose, twist = (*pose[:3], *quat_of_yaw(yaw_of(pose[3:]))), [*twist[:3], 0.0, 0.0, twist[5]]
        elif len(state.people):
            people = np.array(state.people, np.float64)
        seen = Observation.of(time_s, pose, twist, state.joints, state.touches.feet, bottles, state.touches.grips)
        if self._noise:
            seen.values[self._noisy] += self._noise.row(self._period)
        scan = self._scanner.read(state, seen) if self._scanner else None
        frame = self._imager.read(state, seen) if self._imager else None
        if people is NOBODY and not (self._odometry or scan or frame):
            return seen
        return Observation(seen.values, people, imu if self._has_imu else None, scan, frame)


def _noisy_places(bottles: int) -> NDArray[np.intp]:
    """Where an observation keeps the joints and the forces."""
    zeros = [0.0] * len(JOINTS)
    blank = Observation.of(0.0, _UNKNOWN, zeros[:6], [zeros] * 3, zeros[:4], [_UNKNOWN] * bottles, zeros[:bottles])
    at = Observation(np.arange(len(blank.values), dtype=np.float64))
    parts = (at.joint_positions, at.joint_velocities, at.joint_efforts, at.foot_forces_n, at.grip_forces_n)
    return np.concatenate(parts).astype(np.intp)
