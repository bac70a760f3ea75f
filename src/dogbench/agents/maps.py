"""Routes over a known floor: round obstacles, through narrow gaps, and squarely over stairs and ramps."""

import cmath
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from dogbench.agents.walk import Waypoint
from dogbench.task.floor import FloorPlan, Points, outline
from dogbench.task.objects import SceneObject

MARGIN_M = 0.05
_RUN_UP_SHARES = (1.0, 0.7, 0.4)


def as_complex(point: Points) -> complex:
    return complex(point[0], point[1])


def _as_array(point: complex) -> Points:
    return np.array([point.real, point.imag])


def _lanes(obstacles: list[SceneObject], floor: FloorPlan, clearance_m: float, half_width_m: float) -> Any:
    """Thin strips down the middle of each gap that is wide enough to pass but not to turn in; ``None`` if none."""
    shapes = np.array([outline(solid) for solid in obstacles])
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", 2 * clearance_m)
    gaps = shapely.shortest_line(shapes[first], shapes[second])[first < second]
    steps_m, strips = np.arange(0.05, 12.0, 0.05)[:, None], []
    for gap in gaps[shapely.length(gaps) > 2 * half_width_m]:
        a, b = shapely.get_coordinates(gap)
        through = np.array([a[1] - b[1], b[0] - a[0]]) / gap.length
        rays = [(a + b) / 2 + sign * steps_m * through for sign in (1, -1)]
        free = [floor.is_free(ray) for ray in rays]
        lane = shapely.LineString([ray[is_free.argmax()] for ray, is_free in zip(rays, free, strict=True)])
        if all(is_free.any() for is_free in free) and floor.solid.distance(lane) > half_width_m:
            strips.append(lane.buffer(0.002, cap_style="flat"))
    return shapely.union_all(strips) if strips else None


class Map:
    """The floor at one clearance, without and with the lanes through narrower gaps. Flights are stairs and ramps."""

    def __init__(
        self, obstacles: list[SceneObject], clearance_m: float, half_width_m: float, flights: Sequence[SceneObject] = ()
    ) -> None:
        self._clearance_m, self.open, self._flights = clearance_m, FloorPlan(obstacles, clearance_m), flights
        found = _lanes(obstacles, self.open, clearance_m, half_width_m + MARGIN_M)
        self.passable = self.open if found is None else FloorPlan(obstacles, clearance_m, found)

    def nearest(self, point: complex) -> Points:
        return self.open.nearest_free(_as_array(point))

    def route(self, start: Points, end: Points) -> list[Waypoint]:
        """Both ends included; empty if there is no way."""
        return self._route(start, end, self._flights)

    def _route(self, start: Points, end: Points, flights: Sequence[SceneObject]) -> list[Waypoint]:
        points = self.passable.route(start, end)
        for flight in flights if len(points) else ():
            if crossing := self._crossing(flight, shapely.LineString(points)):
                others = [other for other in flights if other is not flight]
                before, after = self._route(start, crossing[0], others), self._route(crossing[1], end, others)
                if before and after:
                    return [*before, after[0]._replace(narrow=True), *after[1:]]
        room_m = [self.open.solid.distance(shapely.LineString(leg)) for leg in pairwise([start, *points])]
        return [Waypoint(as_complex(p), room < 0.9 * self._clearance_m) for p, room in zip(points, room_m, strict=True)]

    def _crossing(self, flight: SceneObject, path: Any) -> tuple[Points, Points] | None:
        """If the path runs the length of the flight: the ends of a free line straight along it, with a run-up."""
        length_m, width_m, _ = flight.size_m
        middle, along = complex(*flight.position[:2]), cmath.rect(1, flight.yaw)
        inside = [(as_complex(p) - middle) / along for p in shapely.get_coordinates(path.intersection(outline(flight)))]
        if not inside or abs((rise := inside[-1] - inside[0]).real) < length_m / 2:
            return None
        play_m = max(0.0, width_m / 2 - self._clearance_m - MARGIN_M)
        middle += 1j * along * min(play_m, max(-play_m, (inside[0] + rise / 2).imag))
        for share in _RUN_UP_SHARES:
            half = along * np.sign(rise.real) * (length_m / 2 + share * self._clearance_m)
            entry, end = _as_array(middle - half), _as_array(middle + half)
            if len(self.open.route(entry, end)) == 2:
                return entry, end
        return None
