"""What the lidar has found, and the correction that holds the odometry to it."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.readings import Scan
from dogbench.task.frames import product, quat_of_yaw, yaw_of
from dogbench.task.sensor_poses import Pose, axes_of

Array = NDArray[Any]
_CELL_M = 0.1
_TRUSTED_M = 7.0  # beyond it, the trunk's sway lifts the beams over furniture
_ABOVE_GROUND_M = 0.15
_APART_M, _THROUGH_M = 0.06, 0.12
_STRAIGHT_M, _SPAN_M = 0.025, 0.17
_OUTLIER_M = 0.1
# The odometry's say in x, y and yaw, counted in beams.
_ODOMETRY = np.diag([25.0, 25.0, 100.0])


@dataclass(frozen=True)
class Sweep:
    """A scan on the chart. ``ends`` are those of every beam, and ``hits`` says which of them met an obstacle."""

    time_s: float
    origin: complex
    ends: Array
    hits: Array


def _normals(ends: Array, ranges_m: Array, step_rad: float) -> Array:
    """Towards the lidar, and zero where the surface is not straight. A person is not, and so cannot drag the pose."""
    beams, span = np.arange(len(ends)), np.ceil(_SPAN_M / abs(step_rad) / np.maximum(ranges_m, _SPAN_M)).astype(int)
    before, after = ends.take(beams - span, mode="wrap"), ends.take(beams + span, mode="wrap")
    chord_m = abs(after - before) + 1e-9
    normals = (after - before) * (math.copysign(1, step_rad) * 1j) / chord_m
    is_straight = (abs(((ends - before) * normals.conj()).real) < _STRAIGHT_M) & (chord_m < 1.0)
    return np.where(is_straight & np.roll(is_straight, 1) & np.roll(is_straight, -1), normals, 0)


class Chart:
    """At most one point in each cell, within ``radius_m`` of ``centre`` each way."""

    def __init__(self, centre: complex, radius_m: float) -> None:
        self._side = math.ceil(2 * radius_m / _CELL_M)
        self._corner = centre - complex(radius_m, radius_m)
        self._spots, self._normals = np.full(self._side**2, np.inf, complex), np.zeros(self._side**2, complex)
        self._cells = np.empty(0, int)
        self._around = (np.arange(-1, 2)[:, None] * self._side + np.arange(-1, 2)).ravel()
        self._turn, self._shift = 1 + 0j, 0j

    @property
    def points(self) -> Array:
        return np.asarray(self._spots[self._cells])

    def corrected(self, pose: Pose) -> Pose:
        """From the odometry's frame."""
        at = complex(*pose[:2]) * self._turn + self._shift
        return (at.real, at.imag, pose[2], *product(quat_of_yaw(cmath.phase(self._turn)), pose[3:]))

    def add(self, scan: Scan, ground_m: float) -> Sweep:
        pose, angles_rad = self.corrected(scan.pose), scan.angles_rad
        ranges_m = np.where(scan.ranges_m < _TRUSTED_M, scan.ranges_m, _TRUSTED_M)
        x, y, z = np.array(axes_of(pose[3:]))[:, :2] @ (ranges_m * [np.cos(angles_rad), np.sin(angles_rad)])
        origin, hits = complex(*pose[:2]), (ranges_m < _TRUSTED_M) & (pose[2] + z > ground_m + _ABOVE_GROUND_M)
        sweep = Sweep(scan.time_s, origin, origin + x + 1j * y, hits)
        points, normals = sweep.ends[hits], _normals(sweep.ends, ranges_m, scan.step_rad)[hits]
        near = self._cell_of(points)[:, None] + self._around
        turn, shift = self._mismatch(origin, points, normals, near)
        self._turn, self._shift = self._turn * turn, self._shift * turn + shift
        self._forget(origin, yaw_of(pose[3:]) + scan.first_rad, scan.step_rad, ranges_m)
        self._note(points * turn + shift, normals * turn, near)
        return replace(sweep, origin=origin * turn + shift, ends=sweep.ends * turn + shift)

    def _cell_of(self, points: Array) -> Array:
        own = (points - self._corner) / _CELL_M
        row, column = (np.minimum(np.maximum(at, 1), self._side - 2).astype(int) for at in (own.real, own.imag))
        return np.asarray(row * self._side + column)

    def _mismatch(self, origin: complex, points: Array, normals: Array, near: Array) -> tuple[complex, complex]:
        """The turn and shift that lay the points on the surfaces known. Between scans it is small: one step will do."""
        is_alike = (self._normals[near] * normals.conj()[:, None]).real > 0.8  # and not the wall's other side
        gaps_m = np.where(is_alike, abs(self._spots[near] - points[:, None]), np.inf)
        paired = np.flatnonzero(is_alike.any(1))
        cells = near[paired, gaps_m[paired].argmin(1)]
        across = (self._normals[cells] + normals[paired]).conj() / 2
        errors_m = ((self._spots[cells] - points[paired]) * across).real
        slopes = np.array([across.real, -across.imag, (1j * (points[paired] - origin) * across).real])
        weighted = slopes / (1 + (errors_m / _OUTLIER_M) ** 2) ** 2
        x, y, turn_rad = np.linalg.solve(weighted @ slopes.T + _ODOMETRY, weighted @ errors_m).tolist()
        turn = cmath.rect(1, turn_rad)
        return turn, complex(x, y) + origin * (1 - turn)

    def _forget(self, origin: complex, first_rad: float, step_rad: float, ranges_m: Array) -> None:
        """The points that the beams on both sides have passed: people, mostly."""
        offsets = self.points - origin
        beam = ((np.angle(offsets) - first_rad) / step_rad % (math.tau / abs(step_rad))).astype(int)
        beyond_m = np.minimum(ranges_m.take(beam, mode="wrap"), ranges_m.take(beam + 1, mode="wrap"))
        is_gone = (beam < len(ranges_m)) & (beyond_m > abs(offsets) + _THROUGH_M)
        gone, self._cells = self._cells[is_gone], self._cells[~is_gone]
        self._spots[gone], self._normals[gone] = np.inf, 0

    def _note(self, points: Array, normals: Array, near: Array) -> None:
        cells = near[:, len(self._around) // 2]
        is_empty = np.isinf(self._spots[cells])
        is_new = is_empty & (abs(self._spots[near] - points[:, None]).min(1) > _APART_M)
        is_better = is_new | (~is_empty & (self._normals[cells] == 0) & (normals != 0))
        self._spots[cells[is_better]], self._normals[cells[is_better]] = points[is_better], normals[is_better]
        self._cells = np.concatenate([self._cells, np.unique(cells[is_new])])
