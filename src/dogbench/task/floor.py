"""Shortest paths among a scene's obstacles, for a robot seen from above."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dogbench.task.robot import Footprint
from dogbench.task.scene import SceneObject

Points = NDArray[np.float64]
_SLACK_M = 1e-6


def rectangles(centres: Points, yaws_rad: Any, front_m: float, rear_m: float, half_width_m: float) -> Any:
    """One polygon for each centre (n, 2) and yaw (n,)."""
    corners = np.array([front_m, -rear_m, -rear_m, front_m]) + 1j * half_width_m * np.array([1, 1, -1, -1])
    placed = (centres[:, 0] + 1j * centres[:, 1])[:, None] + np.exp(1j * np.asarray(yaws_rad))[:, None] * corners
    return shapely.polygons(np.stack([placed.real, placed.imag], axis=-1))


def footprints(footprint: Footprint, positions: Points, yaws_rad: Any, margin_m: float = 0.0) -> Any:
    sides = (footprint.front_m, footprint.rear_m, footprint.half_width_m)
    return rectangles(positions, yaws_rad, *(side + margin_m for side in sides))


def outline(solid: SceneObject) -> Any:
    length, width, _ = solid.size_m
    if solid.radius:
        return shapely.Point(solid.position[:2]).buffer(solid.radius, quad_segs=3)
    return rectangles(np.array([solid.position[:2]]), [solid.yaw], length / 2, length / 2, width / 2)[0]


def union(solids: Iterable[SceneObject]) -> Any:
    shape = shapely.union_all([outline(solid) for solid in solids])
    shapely.prepare(shape)
    return shape


def straight(a: Points, b: Points) -> Points:
    """Distances (len(a), len(b)) as the crow flies."""
    dx, dy = a[:, None, 0] - b[:, 0], a[:, None, 1] - b[:, 1]
    return np.asarray(np.sqrt(dx * dx + dy * dy))


class FloorPlan:
    """A visibility graph for a disc that keeps ``clearance_m`` from every obstacle."""

    def __init__(self, obstacles: Iterable[SceneObject], clearance_m: float) -> None:
        self.solid = union(obstacles)
        self._grown = self.solid.buffer(clearance_m, quad_segs=3)
        # A hair smaller, so that a path may run along the grown outline.
        self._blocked = self._grown.buffer(-_SLACK_M, join_style="mitre")
        shapely.prepare(self._blocked)

    def is_free(self, points: Points) -> NDArray[np.bool_]:
        return ~np.asarray(shapely.intersects_xy(self._blocked, points[:, 0], points[:, 1]))

    def nearest_free(self, point: Points) -> Points:
        if self.is_free(point[None])[0]:
            return point
        return np.asarray(shapely.shortest_line(self._grown.boundary, shapely.Point(point)).coords[0])

    def distances(self, a: Points, b: Points) -> Points:
        """Lengths (len(a), len(b)) of the shortest free paths; infinite where there is none."""
        lengths = self._in_sight(a, b)
        if np.isinf(lengths).any():
            to_corners, last_legs = self._to_corners(a), self._in_sight(self._corners, b)
            for corner in np.flatnonzero(np.isfinite(last_legs).any(axis=1)):
                np.minimum(lengths, to_corners[:, corner, None] + last_legs[corner], out=lengths)
        return lengths

    def route(self, a: Points, b: Points) -> Points:
        """Waypoints (n, 2) of the shortest free path between two points, both included; none if there is none."""
        if np.isfinite(self._in_sight(a[None], b[None])[0, 0]):
            return np.array([a, b])
        remaining, waypoints = self._to_corners(b[None])[0], [a]
        for _ in self._corners:
            legs = self._in_sight(waypoints[-1][None], self._corners)[0]
            totals = np.where(legs > _SLACK_M, legs + remaining, np.inf)
            if np.isinf(totals.min()):
                break
            waypoints.append(self._corners[totals.argmin()])
            if np.isfinite(self._in_sight(waypoints[-1][None], b[None])[0, 0]):
                return np.array([*waypoints, b])
        return np.empty((0, 2))

    def _in_sight(self, a: Points, b: Points) -> Points:
        ends = np.stack(np.broadcast_arrays(a[:, None], b[None]), axis=2)
        return np.where(shapely.intersects(self._blocked, shapely.linestrings(ends)), np.inf, straight(a, b))

    def _to_corners(self, points: Points) -> Points:
        first_legs = self._in_sight(points, self._corners)
        return np.array([(legs[:, None] + self._between_corners).min(axis=0) for legs in first_legs])

    @cached_property
    def _corners(self) -> Points:
        return np.unique(shapely.get_coordinates(self._grown), axis=0)

    @cached_property
    def _between_corners(self) -> Points:
        lengths = self._in_sight(self._corners, self._corners)
        for via in range(len(lengths)):
            np.minimum(lengths, lengths[:, via, None] + lengths[via], out=lengths)
        return lengths
