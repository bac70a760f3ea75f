"""Shortest paths among a scene's obstacles, for a robot seen from above."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.polygon import orient

from dogbench.task.objects import SceneObject
from dogbench.task.robot import Footprint

Points = NDArray[np.float64]
Indices = NDArray[np.intp]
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


def _complex(points: Points) -> NDArray[np.complex128]:
    return np.asarray(points[:, 0] + 1j * points[:, 1])


class FloorPlan:
    """A visibility graph for a disc that keeps ``clearance_m`` from every obstacle, except within ``lanes``."""

    def __init__(self, obstacles: Iterable[SceneObject], clearance_m: float, lanes: Any = None) -> None:
        self.solid = union(obstacles)
        self._grown = self.solid.buffer(clearance_m, quad_segs=3)
        if lanes is not None:
            self._grown = self._grown.difference(lanes)
        # A hair smaller, so that a path may run along the grown outline.
        self._blocked = self._grown.buffer(-_SLACK_M, join_style="mitre")
        shapely.prepare(self._blocked)

    def is_free(self, points: Points) -> NDArray[np.bool_]:
        return ~np.asarray(shapely.intersects_xy(self._blocked, points[:, 0], points[:, 1]))

    def nearest_free(self, point: Points) -> Points:
        if self.is_free(point[None])[0]:
            return point
        return np.asarray(shapely.shortest_line(self._grown.boundary, shapely.Point(point)).coords[0])

    def connected(self, start: Points, points: Points) -> NDArray[np.bool_]:
        """Which of these free points (n, 2) have a path from the start."""
        same_room = np.ones(len(points), dtype=bool)
        for part in shapely.get_parts(self._blocked):
            for room in map(shapely.Polygon, part.interiors):
                same_room &= shapely.intersects_xy(room, *points.T) == shapely.intersects_xy(room, *start)
        return same_room

    def onward(self, a: Points, walked_m: Points, b: Points) -> tuple[Points, Indices]:
        """For each of ``b``: the least total length by way of one of ``a``, or infinity, and which one that is."""
        direct = walked_m[:, None] + self._in_sight(a, b)
        totals, origins = direct.min(axis=0), direct.argmin(axis=0)
        hidden = np.flatnonzero(totals > (walked_m[:, None] + straight(a, b)).min(axis=0))
        if len(hidden):
            at_corners, corner_origins, _ = self._to_corners(a, walked_m)
            detours = at_corners + self._tangents(b[hidden])
            shorter = detours.min(axis=1) < totals[hidden]
            totals[hidden[shorter]] = detours.min(axis=1)[shorter]
            origins[hidden[shorter]] = corner_origins[detours.argmin(axis=1)[shorter]]
        return totals, origins

    def route(self, a: Points, b: Points) -> Points:
        """Waypoints (n, 2) of the shortest free path between two points, both included; none if there is none."""
        if np.isfinite(self._in_sight(a[None], b[None])[0, 0]):
            return np.array([a, b])
        remaining, _, following = self._to_corners(b[None], np.zeros(1))
        totals = remaining + self._tangents(a[None])[0]
        if np.isinf(totals.min()):
            return np.empty((0, 2))
        waypoints, corner = [a], totals.argmin()
        while corner >= 0:
            waypoints.append(self._corners[0][corner])
            corner = following[corner]
        return np.array([*waypoints, b])

    def _lengths(self, a: Points, b: Points) -> Points:
        """Of the segments from each of ``a`` to the same row of ``b``; infinite where one is blocked."""
        blocked = shapely.intersects(self._blocked, shapely.linestrings(np.stack([a, b], axis=1)))
        return np.where(blocked, np.inf, np.linalg.norm(a - b, axis=1))

    def _in_sight(self, a: Points, b: Points) -> Points:
        return self._lengths(np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))).reshape(len(a), len(b))

    @cached_property
    def _corners(self) -> tuple[Points, Any, Any]:
        """The convex corners (n, 2), and the directions (n,) of the sides before and after each, as x + iy."""
        found = []
        for part in shapely.get_parts(self._grown):
            for ring in shapely.get_rings(orient(part)):
                points = shapely.get_coordinates(ring)
                after = np.exp(1j * np.angle(np.diff(_complex(points))))
                before = np.roll(after, 1)
                convex = (after / before).imag > 0
                found.append((points[:-1][convex], before[convex], after[convex]))
        points, before, after = map(np.concatenate, zip(*found, strict=True))
        return points, before, after

    def _grazes(self, points: Points) -> NDArray[np.bool_]:
        """(points, corners): a shortest path only ever grazes a corner, which rules out seven lines in eight."""
        corners, *sides = self._corners
        offsets = _complex(points)[:, None] - _complex(corners)
        before, after = ((offsets * side.conj()).imag for side in sides)
        return np.asarray((np.minimum(before, after) < 10 * _SLACK_M) & (np.maximum(before, after) > -10 * _SLACK_M))

    def _tangents(self, points: Points) -> Points:
        """Lengths (points, corners) of the free lines that graze a corner; infinite for the others."""
        grazes = self._grazes(points)
        lengths, (rows, columns) = np.full(grazes.shape, np.inf), grazes.nonzero()
        lengths[rows, columns] = self._lengths(points[rows], self._corners[0][columns])
        return lengths

    @cached_property
    def _edges(self) -> tuple[Indices, Indices, Points]:
        """Tails, heads and lengths of the free lines between corners, in both directions."""
        corners = self._corners[0]
        grazes = np.vstack([self._grazes(corners[at : at + 256]) for at in range(0, len(corners), 256)])
        tails, heads = np.triu(grazes & grazes.T, 1).nonzero()
        lengths = self._lengths(corners[tails], corners[heads])
        free = np.isfinite(lengths)
        return np.r_[tails[free], heads[free]], np.r_[heads[free], tails[free]], np.tile(lengths[free], 2)

    def _to_corners(self, points: Points, walked_m: Points) -> tuple[Points, Indices, Indices]:
        """By Bellman-Ford, for each corner: the least length, the point it starts from, and the corner before or -1."""
        first_legs = walked_m[:, None] + self._tangents(points)
        totals, origins = first_legs.min(axis=0), first_legs.argmin(axis=0)
        previous, (tails, heads, lengths) = np.full(len(totals), -1), self._edges
        while len(better := np.flatnonzero((offers := totals[tails] + lengths) < totals[heads] - 1e-12)):
            np.minimum.at(totals, heads[better], offers[better])
            won = better[offers[better] == totals[heads[better]]]
            origins[heads[won]], previous[heads[won]] = origins[tails[won]], tails[won]
        return totals, origins, previous
