"""Where the robot believes it is, and what its IMU reads."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from dogbench.sim.backend import State
from dogbench.sim.onboard.noise import Noise, constants
from dogbench.task.conditions import Conditions
from dogbench.task.frames import felt, product, quat_of_yaw, wrap, yaw_of
from dogbench.task.sensor_poses import Pose
from dogbench.task.task import CONTROL_PERIOD_S, Task
from dogbench.task.terrain import Terrain

# Standard deviations. docs/sensors.md lists them too.
_SCALE, _TURN_SCALE, _HEADING_RAD_S = 0.02, 0.005, 0.001
_WALK_M, _HEIGHT_WALK_M, _HEADING_WALK_RAD = 0.01, 0.002, 0.001  # after a metre, a metre and a second
_SLIP_M, _SLIP_EVERY_M = 0.02, 5.0
_VELOCITY_M_S = 0.02
_TILT_BIAS_RAD, _TILT_RAD = 0.003, 0.001
_GYRO_BIAS_RAD_S, _GYRO_RAD_S = 0.001, 0.005
_FELT_BIAS_M_S2, _FELT_M_S2 = 0.03, 0.05


class Odometry:
    """Adds up each period's true motion, with errors. It begins at x = y = yaw = 0."""

    def __init__(self, task: Task, conditions: Conditions, seed: int) -> None:
        drift, noise = conditions.odometry_drift, conditions.sensor_noise
        self._scale, self._turn_scale, self._heading_rad_s = constants(
            seed, "odometry", drift * _SCALE, drift * _TURN_SCALE, drift * _HEADING_RAD_S
        )
        self._tilt_rad = constants(seed, "tilt", *[noise * _TILT_BIAS_RAD] * 2)
        self._gyro_rad_s = constants(seed, "gyroscope", *[noise * _GYRO_BIAS_RAD_S] * 3)
        self._felt_m_s2 = constants(seed, "accelerometer", *[noise * _FELT_BIAS_M_S2] * 3)
        self._noise = Noise(
            seed,
            odometry=drift * np.array([_WALK_M, _WALK_M, _HEIGHT_WALK_M, _HEADING_WALK_RAD * CONTROL_PERIOD_S**0.5]),
            slips=[1.0, drift * _SLIP_M, drift * _SLIP_M],
            tilt=[noise * _TILT_RAD] * 2,
            velocity=[noise * _VELOCITY_M_S] * 3,
            gyroscope=[noise * _GYRO_RAD_S] * 3,
            accelerometer=[noise * _FELT_M_S2] * 3,
        )
        self._place, self._yaw_rad = 0j, 0.0
        self._height_error_m = -Terrain(task.scene).height_m(complex(*task.scene.robot_start_pose.position[:2]))
        self._before: State | None = None

    def _advance(self, state: State, before: State, yaw_rad: float, draws: list[float]) -> None:
        along, across, up, turn, luck, slip_along, slip_across = draws
        was_rad = yaw_of(before.base_pose[3:])
        step = complex(state.base_pose[0] - before.base_pose[0], state.base_pose[1] - before.base_pose[1])
        walked_m = abs(step)
        step = step * cmath.rect(1 + self._scale, -was_rad) + complex(along, across) * math.sqrt(walked_m)
        if math.erfc(luck / math.sqrt(2)) / 2 < walked_m / _SLIP_EVERY_M:  # the normal draw, made uniform
            step += complex(slip_along, slip_across)
        self._place += step * cmath.rect(1, self._yaw_rad)
        self._height_error_m += up * math.sqrt(walked_m)
        self._yaw_rad += (
            wrap(yaw_rad - was_rad) * (1 + self._turn_scale) + self._heading_rad_s * CONTROL_PERIOD_S + turn
        )

    def read(self, period: int, state: State) -> tuple[Pose, list[float], NDArray[np.float64]]:
        """The base's pose and twist, and the IMU's ten numbers. To be called once for each period."""
        draws, quat = self._noise.row(period).tolist(), state.base_pose[3:]
        before, self._before, yaw_rad = self._before or state, state, yaw_of(quat)
        if period:
            self._advance(state, before, yaw_rad, draws[:7])
        roll, pitch = (self._tilt_rad[0] + draws[7]) / 2, (self._tilt_rad[1] + draws[8]) / 2
        length = math.sqrt(1 + roll * roll + pitch * pitch)
        tilted = product(quat, (roll / length, pitch / length, 0.0, 1 / length))
        believed = product(quat_of_yaw(self._yaw_rad - yaw_of(tilted)), tilted)

        twist, gain = state.base_twist, 1 + self._scale
        linear = [twist[axis] * gain + draws[9 + axis] for axis in range(3)]
        angular = [twist[3 + axis] + self._gyro_rad_s[axis] + draws[12 + axis] for axis in range(3)]
        true = felt(quat, state.base_velocity_in_scene, before.base_velocity_in_scene, CONTROL_PERIOD_S)
        read = [true[axis] + self._felt_m_s2[axis] + draws[15 + axis] for axis in range(3)]
        pose = (self._place.real, self._place.imag, state.base_pose[2] + self._height_error_m, *believed)
        return pose, linear + angular, np.array([*believed, *angular, *read])
