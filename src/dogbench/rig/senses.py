"""The latest that is known of a live rig."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dogbench.episode.observation import Observation
from dogbench.rig.clock import ClockMap
from dogbench.task.frames import SCENE_FRAME, product, quat_of_yaw, yaw_of
from dogbench.task.profile import bottle_roles
from dogbench.task.robot import ARM_JOINTS, FINGER_JOINTS, JOINTS
from dogbench.task.scene import StartPose
from dogbench.task.task import CONTROL_PERIOD_S

_UNKNOWN = (math.nan,) * 3
_LATE_NS = 30_000_000


@dataclass(frozen=True)
class Pose:
    """Position and xyzw quaternion."""

    values: Sequence[float]
    frame: str

    @property
    def point(self) -> complex:
        return complex(*self.values[:2])

    @property
    def yaw_rad(self) -> float:
        return yaw_of(self.values[3:])


def tilt_deg(quat_xyzw: Sequence[float]) -> float:
    x, y, z, w = quat_xyzw
    return math.degrees(2 * math.atan2(math.hypot(x, y), math.hypot(z, w)))


@dataclass(frozen=True)
class Anchor:
    """Takes a frame that was not surveyed into the scene, as the scorer does: by the base's pose at the start."""

    frame: str | None = None
    turn_rad: float = 0.0
    shift: complex = 0j

    @staticmethod
    def of(base: Pose, start: StartPose, always: bool = False) -> "Anchor":
        if base.frame == SCENE_FRAME and not always:
            return Anchor()
        turn = start.yaw_rad - base.yaw_rad
        return Anchor(base.frame, turn, complex(*start.position[:2]) - base.point * cmath.rect(1, turn))

    def __call__(self, pose: Pose) -> Pose:
        if pose.frame != self.frame:
            return pose
        point = pose.point * cmath.rect(1, self.turn_rad) + self.shift
        quat = product(quat_of_yaw(self.turn_rad), pose.values[3:])
        return Pose((point.real, point.imag, pose.values[2], *quat), SCENE_FRAME)


@dataclass
class Senses:
    """``heard`` has, for the base, the IMU, the legs, the arm and each bottle, the topic and its clock."""

    heard: dict[str, tuple[str, ClockMap]] = field(default_factory=dict)
    poses: dict[str, Pose] = field(default_factory=dict)
    twists: dict[str, Sequence[float]] = field(default_factory=dict)
    imu: Sequence[float] | None = None
    base_changed_ns: int = 0
    imu_tilt_deg: float = math.nan
    joints: dict[str, Sequence[float]] = field(default_factory=dict)
    foot_forces_n: Sequence[float] = (math.nan,) * 4
    grip_forces_n: Sequence[float] | None = None
    battery_percent: float = math.nan
    battery_ns: int = 0
    motors_c: dict[str, float] = field(default_factory=dict)
    remote_ns: int = 0
    is_balancing: bool = False

    def age_s(self, part: str, now_ns: int) -> float:
        return (now_ns - self.heard[part][1].latest_ns) / 1e9 if part in self.heard else math.inf

    def is_overdue(self, part: str, now_ns: int) -> bool:
        """Later than its own rate explains."""
        return part in self.heard and 1e9 * self.age_s(part, now_ns) > 2 * self.heard[part][1].period_ns + _LATE_NS

    @property
    def tilt_deg(self) -> float:
        """The larger of the IMU's and the base pose's."""
        of_base = tilt_deg(self.poses["base"].values[3:]) if "base" in self.poses else 0.0
        return self.imu_tilt_deg if self.imu_tilt_deg > of_base else of_base

    @property
    def hottest_c(self) -> float:
        return max(self.motors_c.values(), default=math.nan)

    @property
    def arm_rad(self) -> list[float] | None:
        angles = [self.joints.get(name, _UNKNOWN)[0] for name in ARM_JOINTS]
        return angles if math.isfinite(sum(angles)) else None

    @property
    def gripper_m(self) -> float | None:
        opening = sum(self.joints.get(name, _UNKNOWN)[0] for name in FINGER_JOINTS)
        return opening if math.isfinite(opening) else None

    def observation(self, time_s: float, anchor: Anchor, bottles: int, odometry: str = "") -> Observation:
        """NaN for what the rig does not sense. A bottle that is out of sight stays where it was last seen.

        With the role of the ``odometry``, it is for the onboard track, and nothing comes from a tracker.
        """
        base, *others = (
            anchor(self.poses[role]).values if role in self.poses else (math.nan,) * 7
            for role in ((odometry, *[""] * bottles) if odometry else ("base", *bottle_roles(bottles)))
        )
        joints = list(zip(*(self.joints.get(name, _UNKNOWN) for name in JOINTS), strict=True))
        feet, grips = (
            [force * CONTROL_PERIOD_S for force in forces]
            for forces in (self.foot_forces_n, self.grip_forces_n or [math.nan] * bottles)
        )
        seen = Observation.of(time_s, base, self.twists[odometry or "base"], joints, feet, others, grips)
        return replace(seen, imu=np.array(self.imu)) if odometry and self.imu else seen
