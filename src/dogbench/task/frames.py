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


def product(left_xyzw: Sequence[float], right_xyzw: Sequence[float]) -> Quaternion:
    (x, y, z, w), (a, b, c, d) = left_xyzw, right_xyzw
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


def conjugate(quat_xyzw: Sequence[float]) -> Quaternion:
    x, y, z, w = quat_xyzw
    return (-x, -y, -z, w)


def turn_between(from_xyzw: Sequence[float], to_xyzw: Sequence[float]) -> Vector:
    """A small turn as a rotation vector, in the body's own axes."""
    x, y, z, w = product(conjugate(from_xyzw), to_xyzw)
    twice = math.copysign(2.0, w)
    return (twice * x, twice * y, twice * z)


def into_frame(quat_xyzw: Sequence[float], vector: Sequence[float]) -> Vector:
    """A world vector in the axes of a body with that orientation."""
    x, y, z, w = quat_xyzw
    a, b, c = vector
    tx, ty, tz = 2 * (z * b - y * c), 2 * (x * c - z * a), 2 * (y * a - x * b)
    return (a + w * tx + z * ty - y * tz, b + w * ty + x * tz - z * tx, c + w * tz + y * tx - x * ty)


def felt(quat_xyzw: Sequence[float], now_m_s: Sequence[float], was_m_s: Sequence[float], step_s: float) -> Vector:
    """What an accelerometer on that body reads, from its velocities in the world."""
    (x, y, z), (was_x, was_y, was_z) = now_m_s, was_m_s
    return into_frame(quat_xyzw, ((x - was_x) / step_s, (y - was_y) / step_s, (z - was_z) / step_s + GRAVITY_M_S2))
