"""A pinhole camera: which body each pixel shows, and how far ahead it is."""

from typing import NamedTuple

import numpy as np

from dogbench.sim.optics.bodies import Array, Bodies, entries

NOTHING = -1
_NEAR_M = 1e-3
_EDGE_FROM, _EDGE_TO = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]).T


class Sight(NamedTuple):
    """(height, width) each: the distance along the optical axis, and the body's row. Infinite and ``NOTHING``."""

    depth_m: Array
    rows: Array


class Lens:
    def __init__(self, width: int, height: int, intrinsics: tuple[float, float, float, float]) -> None:
        fx, fy, cx, cy = intrinsics
        x, y = np.meshgrid((np.arange(width) - cx) / fx, (np.arange(height) - cy) / fy)
        self.rays = np.array([x, y, np.ones_like(x)], np.float32)
        self._focal, self._centre, self._size = np.array([fx, fy]), np.array([cx, cy]), np.array([width, height])

    @np.errstate(invalid="ignore", divide="ignore")
    def _windows(self, bodies: Bodies, eye_m: Array, axes: Array) -> tuple[Array, Array]:
        """(n, 2) each: the first pixel that a body may cover, and the one past the last."""
        corners = bodies.corners_m(eye_m, axes)
        # What is in front of the lens is spanned by the corners there, and the points where edges come through.
        start, end = corners[:, :, _EDGE_FROM], corners[:, :, _EDGE_TO]
        share = (_NEAR_M - start[:, 2:]) / (end[:, 2:] - start[:, 2:])
        through = np.where((share > 0) & (share < 1), (start + share * (end - start))[:, :2] / _NEAR_M, np.nan)
        ahead = np.where(corners[:, 2:] >= _NEAR_M, corners[:, :2] / corners[:, 2:], np.nan)
        points = np.concatenate([ahead, through], axis=2)
        first = np.ceil(np.fmin.reduce(points, 2, initial=np.inf) * self._focal + self._centre)
        past = np.floor(np.fmax.reduce(points, 2, initial=-np.inf) * self._focal + self._centre) + 1
        return first.clip(0, self._size).astype(int), past.clip(0, self._size).astype(int)

    def look(self, bodies: Bodies, eye_m: Array, axes: Array, shown: Array | bool = True) -> Sight:
        """``axes`` are those of the optical frame. ``shown`` picks bodies."""
        first, past = self._windows(bodies, eye_m, axes)
        rows = np.flatnonzero((past > first).all(1) & shown)
        to_unit = bodies.to_unit(rows)
        origins = (to_unit @ (eye_m - bodies.centres_m[rows])[:, :, None]).astype(np.float32)
        turns = (to_unit @ axes).astype(np.float32)
        sight = Sight(np.full(self.rays.shape[1:], np.inf, np.float32), np.full(self.rays.shape[1:], NOTHING))
        columns = (rows, bodies.kinds[rows], first[rows], past[rows])
        for origin, turn, row, kind, (left, top), (right, bottom) in zip(
            origins, turns, *(column.tolist() for column in columns), strict=True
        ):
            depth_m = sight.depth_m[top:bottom, left:right]
            rays = self.rays[:, top:bottom, left:right].reshape(3, -1)
            found = entries(kind, origin, turn.dot(rays)).reshape(depth_m.shape)
            np.copyto(sight.rows[top:bottom, left:right], row, where=found < depth_m)
            np.minimum(depth_m, found, out=depth_m)
        return sight
