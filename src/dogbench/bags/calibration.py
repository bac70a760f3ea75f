"""From what a rig reports to what dogbench means, as its profile says. Bags and the live driver both use it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dogbench.bags.vendors import Footfalls
from dogbench.episode.episode import Contacts, Floats, Imu, Joints, Poses
from dogbench.task.frames import GRAVITY_M_S2, SCENE_FRAME, Vector, conjugate, into_frame, product
from dogbench.task.profile import Placement, Profile
from dogbench.task.robot import FINGER_JOINTS, Robot
from dogbench.task.scene import MAX_BOTTLES

_LONGEST_STEP_S = 0.1


def _sandwich(left: Sequence[float], vector: Sequence[float], right: Sequence[float]) -> Vector:
    return product(product(left, [*vector, 0.0]), conjugate(right))[:3]


class Transform:
    """``outer`` ∘ pose ∘ ``inner`` as three matrices, since the driver applies it to a few poses at a time."""

    def __init__(self, outer: Placement, inner: Placement) -> None:
        turn, units = outer.quat_xyzw, np.eye(4).tolist()
        turned = [product(turn, unit) for unit in units]
        self._shift = np.array(outer.position)
        self._axes = np.array([_sandwich(turn, unit[:3], turn) for unit in units[:3]])
        self._turn = np.array([product(unit, inner.quat_xyzw) for unit in turned])
        self._lever = np.array([_sandwich(a, inner.position, b) for a in turned for b in turned])
        self._has_lever = any(inner.position)

    def turned(self, quat_xyzw: Floats) -> Floats:
        return np.asarray(quat_xyzw @ self._turn)

    def __call__(self, position_m: Floats, quat_xyzw: Floats) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            position = position_m @ self._axes + self._shift
            if self._has_lever:
                pairs = (quat_xyzw[:, :, None] * quat_xyzw[:, None]).reshape(-1, 16)
                position += pairs @ self._lever / pairs[:, ::5].sum(axis=1, keepdims=True)
            return position, self.turned(quat_xyzw)


def inverse(placement: Placement) -> Placement:
    x, y, z = into_frame(placement.quat_xyzw, placement.position)
    return Placement(position=(-x, -y, -z), orientation=conjugate(placement.quat_xyzw))


class Calibration:
    """With ``every_frame`` false, the profile's ``level_frames`` are left to the scorer."""

    def __init__(self, profile: Profile, robot: Robot | None = None, every_frame: bool = True) -> None:
        self._profile, self._weight_n = profile, robot.mass_kg * GRAVITY_M_S2 if robot else math.nan
        self._frames = profile.frames if every_frame or not profile.level_frames else {}
        self._transforms: dict[tuple[str, str], Transform] = {}
        self._joint_maps: dict[tuple[str, ...], Any] = {}

    def _transform(self, role: str, frame: str) -> Transform:
        if (role, frame) not in self._transforms:
            outer, inner = self._frames.get(frame, Placement()), self._profile.markers.get(role, Placement())
            self._transforms[role, frame] = Transform(outer, inner)
        return self._transforms[role, frame]

    def poses(self, role: str, poses: Poses) -> Poses:
        if role not in self._profile.markers and poses.frame not in self._frames:
            return poses
        position, quat = self._transform(role, poses.frame)(poses.position_m, poses.quat_xyzw)
        return Poses(poses.t_ns, position, quat, SCENE_FRAME if poses.frame in self._frames else poses.frame)

    def imu(self, imu: Imu) -> Imu:
        if "imu" not in self._profile.markers:
            return imu
        return replace(imu, quat_xyzw=self._transform("imu", "\0").turned(imu.quat_xyzw))

    def imu_vector(self, vector: Sequence[float]) -> Sequence[float]:
        mount = self._profile.markers.get("imu")
        return into_frame(mount.quat_xyzw, vector) if mount else vector

    def _joint_map(self, names: tuple[str, ...]) -> Any:
        """Our names in order, and for each its column, its scale, its offset and the scale of its effort."""
        profile, gripper = self._profile, self._profile.gripper
        found: dict[str, tuple[int, float, float, float]] = {}
        for column, theirs in enumerate(names):
            bare = theirs.rpartition("/")[2]  # a driver may put the robot's name in front
            if gripper and gripper.joint in (theirs, bare):
                half = gripper.metres_per_unit / 2
                found |= dict.fromkeys(FINGER_JOINTS, (column, half, -half * gripper.closed, math.nan))
                continue
            ours = profile.joint_names.get(theirs) or profile.joint_names.get(bare, theirs)
            sign = -1.0 if ours in profile.reversed_joints else 1.0
            found[ours] = (column, sign, profile.joint_offsets_rad.get(ours, 0.0), sign)
        if found == {name: (column, 1.0, 0.0, 1.0) for column, name in enumerate(names)}:
            return None
        return tuple(sorted(found)), *map(np.array, zip(*(found[name] for name in sorted(found)), strict=True))

    def joints(self, joints: Joints) -> Joints:
        """Sorted by name again, as the decoder leaves them."""
        if joints.names not in self._joint_maps:
            self._joint_maps[joints.names] = self._joint_map(joints.names)
        if self._joint_maps[joints.names] is None:
            return joints
        names, columns, scale, offset, effort_scale = self._joint_maps[joints.names]
        position, velocity = joints.position[:, columns] * scale + offset, joints.velocity[:, columns] * scale
        return Joints(joints.t_ns, position, velocity, joints.effort[:, columns] * effort_scale, names)

    def foot_forces_n(self, touching: Floats) -> Floats:
        """Switches and raw counts give no force, so the feet that are down share the weight. It is not scored."""
        return np.asarray(touching * self._weight_n / np.maximum(touching.sum(axis=1, keepdims=True), 1))

    def contacts(self, feet: Contacts | Footfalls) -> Contacts:
        if isinstance(feet, Contacts):
            return feet
        steps_s = np.clip(np.diff(feet.t_ns, prepend=feet.t_ns[:1]) / 1e9, 0, _LONGEST_STEP_S)
        unknown = np.full((len(feet), MAX_BOTTLES), np.nan)
        return Contacts(feet.t_ns, self.foot_forces_n(feet.touching) * steps_s[:, None], unknown, *unknown.T[:4])
