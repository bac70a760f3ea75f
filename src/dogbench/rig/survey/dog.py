"""Where the trunk is in the frame of the dog's markers, from stances at which the trunk's pose is known."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dogbench.bags.calibration import Transform
from dogbench.rig.survey import rotations
from dogbench.rig.survey.points import MisfitError, Reading
from dogbench.rig.survey.room import Residual, Room
from dogbench.rig.survey.steps import FACING, REVERSED, START, WALKED
from dogbench.task.frames import Quaternion, conjugate, into_frame, product, quat_of_yaw, wrap, yaw_of
from dogbench.task.profile import Placement

_APART_M, _APART_DEG = 0.05, 8.0
_LEAST_WALK_M, _FARTHEST_MARKERS_M = 0.5, 0.8
_LYING_SHARE = 0.6


@dataclass(frozen=True)
class Stance:
    """``height_is_sensed``: the robot's odometry gives the trunk's height over the floor, as a Unitree's does."""

    standing_height_m: float
    height_is_sensed: bool

    def height_m(self, key: str, reading: Reading) -> float:
        if not (self.height_is_sensed and reading.odometry):
            return self.standing_height_m
        if (height_m := reading.odometry[2]) < _LYING_SHARE * self.standing_height_m:
            raise MisfitError(f"the dog is not standing: it says that its trunk is at {height_m:.2f} m", key)
        return height_m


def _in_scene(reading: Reading, frame: Placement, mount: Placement) -> tuple[list[float], list[float]]:
    position, quat = Transform(frame, mount)(np.array([reading.position_m]), np.array([reading.quat_xyzw]))
    return position[0].tolist(), quat[0].tolist()


def _mount(reading: Reading, frame: Placement, trunk_m: Sequence[float], heading_rad: float) -> Placement:
    position, quat = _in_scene(reading, frame, Placement())
    attitude = reading.imu_xyzw or quat_of_yaw(0.0)
    trunk = product(quat_of_yaw(heading_rad - yaw_of(attitude)), attitude)
    lever = into_frame(quat, np.subtract(trunk_m, position).tolist())
    return Placement(position=lever, orientation=product(conjugate(quat), trunk))


def _heading_error_rad(ends: Sequence[Reading], frame: Placement, mount: Placement) -> float | None:
    """By how much the odometry says that the mount's heading is off; ``None`` if it did not follow the walk.

    Both see the walk's direction from the trunk. The mean over its two ends cancels a steady drift of the odometry.
    """
    tracked = [_in_scene(end, frame, mount) for end in ends]
    walk = complex(*tracked[1][0][:2]) - complex(*tracked[0][0][:2])
    if abs(walk) < _LEAST_WALK_M:
        raise MisfitError(f"the dog walked {abs(walk):.2f} m, and must walk {_LEAST_WALK_M:g} m or more", WALKED)
    own = [end.odometry for end in ends if end.odometry]
    if len(own) < 2 or not 0.8 < abs(felt := complex(*own[1][:2]) - complex(*own[0][:2])) / abs(walk) < 1.25:
        return None
    errors = [
        wrap(cmath.phase(walk / felt) + yaw_of(odometry[3:]) - yaw_of(quat))
        for odometry, (_, quat) in zip(own, tracked, strict=True)
    ]
    return errors[0] + wrap(errors[1] - errors[0]) / 2


def marker(
    readings: Mapping[str, Reading], frame: Placement, room: Room, stance: Stance
) -> tuple[Placement, list[Residual], list[str]]:
    """``room`` is in the scene. Also gives notes on what had to be assumed."""
    start, keys = room.marks[START], (FACING, REVERSED)
    mounts = [
        _mount(readings[key], frame, (start.real, start.imag, stance.height_m(key, readings[key])), heading_rad)
        for key, heading_rad in zip(keys, (room.heading_rad, room.heading_rad + math.pi), strict=True)
    ]
    apart_m = math.dist(mounts[0].position, mounts[1].position)
    apart_deg = rotations.degrees_apart(mounts[0].quat_xyzw, mounts[1].quat_xyzw)
    if apart_m > _APART_M or apart_deg > _APART_DEG:
        cause = f"the dog's two stances on the start mark disagree by {1000 * apart_m:.0f} mm and {apart_deg:.0f}°"
        raise MisfitError(f"{cause}; centre its trunk over the mark, along the line", *keys)
    x, y, z = np.mean([mount.position for mount in mounts], axis=0).tolist()
    if math.hypot(x, y, z) > _FARTHEST_MARKERS_M:
        raise MisfitError(f"the dog's markers would be {math.hypot(x, y, z):.2f} m from its trunk's centre", *keys)
    orientation: Quaternion = rotations.mean([mount.quat_xyzw for mount in mounts])
    residuals = [
        Residual("the dog's stances agree in place", 1000 * apart_m, 1000 * _APART_M),
        Residual("the dog's stances agree in angle", apart_deg, _APART_DEG, "°"),
    ]
    by_eye, error_rad = Placement(position=(x, y, z), orientation=orientation), None
    if WALKED in readings:
        error_rad = _heading_error_rad([readings[FACING], readings[WALKED]], frame, by_eye)
    if error_rad is not None:
        if (error_deg := abs(math.degrees(error_rad))) > _APART_DEG:
            cause = f"by its odometry, the dog stood {error_deg:.0f}° off the line to the heading mark"
            raise MisfitError(cause, FACING, WALKED, REVERSED)
        residuals.append(Residual("the dog's odometry agrees in heading", error_deg, _APART_DEG, "°"))
        orientation = product(orientation, quat_of_yaw(error_rad))
    assumed = {
        "No odometry followed a walk, so the dog's heading is as exact as you stood it.": error_rad is None,
        "No IMU was heard, so the trunk is taken to have been level.": not readings[FACING].imu_xyzw,
        f"The trunk is taken to have stood {stance.standing_height_m:g} m high, as in the robot file.": not (
            stance.height_is_sensed and readings[FACING].odometry
        ),
    }
    return (
        Placement(position=(x, y, z), orientation=orientation),
        residuals,
        [note for note in assumed if assumed[note]],
    )
