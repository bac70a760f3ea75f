"""Rotations of single vectors, on plain floats: at this size NumPy is ten times slower."""

import math
from collections.abc import Sequence

GRAVITY_M_S2 = 9.81
SCENE_FRAME = "map"

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


def yaw_of(quat_xyzw: Sequence[float]) -> float:
    x, y, z, w = quat_xyzw
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def quat_of_yaw(yaw_rad: float) -> Quaternion:
    return (0.0, 0.0, math.sin(yaw_rad / 2), math.cos(yaw_rad / 2))


def wrap(angle_rad: float) -> float:
    return (angle_rad + math.pi) % math.tau - math.pi


def into_frame(quat_xyzw: Sequence[float], vector: Sequence[float]) -> Vector:
    """A world vector in the axes of a body with that orientation."""
    x, y, z, w = quat_xyzw
    a, b, c = vector
    tx, ty, tz = 2 * (z * b - y * c), 2 * (x * c - z * a), 2 * (y * a - x * b)
    return (a + w * tx + z * ty - y * tz, b + w * ty + x * tz - z * tx, c + w * tz + y * tx - x * ty)
