"""The few operations on orientations that a survey needs. Quaternions are xyzw."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dogbench.episode.episode import Floats
from dogbench.task.frames import Quaternion, conjugate, into_frame

UP = np.array([0.0, 0.0, 1.0])


def rotated(quat: Sequence[float], vector: Any) -> Floats:
    """A body's vector in the world's axes."""
    return np.array(into_frame(conjugate(quat), vector))


def unit(vector: Any) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))


def _quaternion(values: Any) -> Quaternion:
    x, y, z, w = (math.copysign(1, values[3]) * unit(np.array(values))).tolist()
    return (x, y, z, w)


def mean(quats: Any) -> Quaternion:
    """Of (n, 4), whichever sign each has."""
    return _quaternion(np.linalg.eigh(np.transpose(quats) @ np.array(quats))[1][:, -1])


def degrees_apart(one: Sequence[float], other: Sequence[float]) -> float:
    return math.degrees(2 * math.acos(min(1.0, abs(float(unit(np.array(one)) @ unit(np.array(other)))))))


def degrees_between(one: Floats, other: Floats) -> float:
    """Of two vectors."""
    return math.degrees(math.atan2(float(np.linalg.norm(np.cross(one, other))), float(one @ other)))


def turn_onto(start: Floats, end: Floats) -> Quaternion:
    """The shortest turn of one unit vector onto another."""
    if 1 + start @ end < 1e-12:
        return _quaternion([*np.cross(start, np.eye(3)[np.abs(start).argmin()]), 0.0])
    return _quaternion([*np.cross(start, end), 1 + start @ end])
