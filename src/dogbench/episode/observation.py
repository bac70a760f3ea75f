"""What an agent is shown in each control period."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.readings import Frame, Scan
from dogbench.task.frames import yaw_of
from dogbench.task.robot import ARM, FINGERS, JOINTS
from dogbench.task.task import CONTROL_PERIOD_S

Floats = NDArray[np.float64]
_N = len(JOINTS)
_JOINTS, _FEET = 14, 14 + 3 * _N
_BOTTLES = _FEET + 4
NOBODY = np.empty((0, 4))


@dataclass(frozen=True, slots=True)
class Observation:
    """Named views of one flat array, which is the agent's own copy. Joints are in the order of ``joint_names``.

    On the onboard track the base's pose and twist are the odometry's, and the bottles' poses are NaN.
    """

    values: Floats
    # (people, 4): x, y and their rates, of those who walk. The onboard track gives none.
    people: Floats = field(default_factory=lambda: NOBODY)
    # (10,): the orientation as xyzw, the angular velocity and the felt acceleration, in the base's frame.
    imu: Floats | None = None
    # The latest of each, for an agent that asks; the same again until there is a new one.
    scan: Scan | None = None
    frame: Frame | None = None
    joint_names = JOINTS

    @staticmethod
    def of(
        time_s: float,
        base_pose: Sequence[float],
        base_twist: Sequence[float],
        joints: Sequence[Sequence[float]],
        foot_impulses_n_s: Sequence[float],
        bottles: Sequence[Sequence[float]],
        grip_impulses_n_s: Sequence[float],
    ) -> "Observation":
        """Poses are position and quaternion; ``joints`` is positions, velocities and efforts."""
        values = [time_s, *base_pose, *base_twist, *joints[0], *joints[1], *joints[2]]
        values += [impulse / CONTROL_PERIOD_S for impulse in foot_impulses_n_s]
        for pose, impulse in zip(bottles, grip_impulses_n_s, strict=False):
            values += (*pose, impulse / CONTROL_PERIOD_S)
        return Observation(np.array(values, dtype=np.float64))

    @property
    def time_s(self) -> float:
        """Since the episode's start."""
        return self.values.item(0)

    @property
    def base_position_m(self) -> Floats:
        """(3,), the trunk's centre in the scene."""
        return self.values[1:4]

    @property
    def base_quat_xyzw(self) -> Floats:
        return self.values[4:8]

    @property
    def base_yaw_rad(self) -> float:
        return yaw_of(self.base_quat_xyzw.tolist())

    @property
    def base_velocity_m_s(self) -> Floats:
        """(3,), in the base's frame."""
        return self.values[8:11]

    @property
    def base_angular_velocity_rad_s(self) -> Floats:
        """(3,), in the base's frame."""
        return self.values[11:14]

    @property
    def joint_positions(self) -> Floats:
        return self.values[_JOINTS : _JOINTS + _N]

    @property
    def joint_velocities(self) -> Floats:
        return self.values[_JOINTS + _N : _JOINTS + 2 * _N]

    @property
    def joint_efforts(self) -> Floats:
        return self.values[_JOINTS + 2 * _N : _FEET]

    @property
    def arm_rad(self) -> Floats:
        return self.joint_positions[ARM]

    @property
    def gripper_m(self) -> float:
        return float(sum(self.joint_positions[FINGERS].tolist()))

    @property
    def foot_forces_n(self) -> Floats:
        """(4,): front left, front right, rear left, rear right, as the mean since the last observation."""
        return self.values[_FEET:_BOTTLES]

    @property
    def bottle_positions_m(self) -> Floats:
        """(bottles, 3), their centres in the scene, in the order of delivery."""
        return self.values[_BOTTLES:].reshape(-1, 8)[:, :3]

    @property
    def bottle_quats_xyzw(self) -> Floats:
        return self.values[_BOTTLES:].reshape(-1, 8)[:, 3:7]

    @property
    def grip_forces_n(self) -> Floats:
        """(bottles,), the gripper's total normal force on each."""
        return self.values[_BOTTLES + 7 :: 8]
