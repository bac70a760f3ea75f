"""Where the reference agent stands, and how it gets there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from dogbench.task.floor import FloorPlan, Points, outline, union
from dogbench.task.task import Task
from dogbench.task.tour import shortest_tour, stances

_MARGIN_M = 0.05
_BACKING_M = np.arange(0.0, 0.6, 0.05)


@dataclass(frozen=True)
class Visit:
    """Points are x + iy. The dog turns at the last waypoint to face the target, then walks straight to its stance."""

    waypoints: list[complex]
    stance: complex
    target: complex


@dataclass(frozen=True)
class _Options:
    doorsteps: Points
    positions: Points
    targets: Points


def _complex(point: Points) -> complex:
    return complex(point[0], point[1])


class Planner:
    def __init__(self, task: Task) -> None:
        self._scene, self._robot = task.scene, task.robot
        footprint = task.robot.footprint
        turning = math.hypot(max(footprint.front_m, footprint.rear_m), footprint.half_width_m)
        # Room to turn anywhere is best; a doorway may leave only room to pass.
        self._clearances = (turning + _MARGIN_M, (turning + footprint.half_width_m) / 2, footprint.half_width_m + 0.06)

    def delivery(self, index: int, here: complex, bottles: Points) -> tuple[Visit, Visit] | None:
        """The visits that fetch a bottle and set it down, given where all bottles (n, 3) are now."""
        bottle, table = self._scene.bottles[index], self._scene.destinations[index]
        width, _, height = bottle.size_m
        top = outline(table).buffer(-min(width + 0.02, 0.4 * min(table.size_m[:2])), join_style="mitre")
        taken = [shapely.Point(other[:2]).buffer(0.3) for other in np.delete(bottles, index, axis=0)]
        taken.append(union(s for s in self._scene.obstacles.values() if s.top_m > table.top_m + 0.01).buffer(0.15))
        free = max(shapely.get_parts(top.difference(shapely.union_all(taken))), key=lambda part: part.area)
        stops = [(shapely.Point(bottles[index, :2]), bottles[index, 2] - height / 2), (free, table.top_m)]

        for clearance in self._clearances:
            floor = FloorPlan(self._scene.obstacles.values(), clearance)
            start = floor.nearest_free(np.array([here.real, here.imag]))
            options = [self._options(floor, region, foot_m, height) for region, foot_m in stops]
            length, chosen = shortest_tour(floor, [start[None], *(option.doorsteps for option in options)])
            if math.isfinite(length):
                visits = []
                for option, best in zip(options, chosen[1:], strict=True):
                    waypoints = [_complex(point) for point in floor.route(start, option.doorsteps[best])]
                    visits.append(Visit(waypoints, _complex(option.positions[best]), _complex(option.targets[best])))
                    start = option.doorsteps[best]
                return visits[0], visits[1]
        return None

    def home(self, here: complex) -> list[complex]:
        """Waypoints back to the start; none if there is no way."""
        for clearance in self._clearances:
            floor = FloorPlan(self._scene.obstacles.values(), clearance)
            ends = ([here.real, here.imag], self._scene.robot_start_pose.position[:2])
            if len(route := floor.route(*(floor.nearest_free(np.array(end)) for end in ends))):
                return [_complex(point) for point in route]
        return []

    def _options(self, floor: FloorPlan, region: Any, foot_m: float, height_m: float) -> _Options:
        """Stances, each with the nearest point straight behind it that has the floor plan's clearance."""
        tight = FloorPlan(self._scene.obstacles.values(), self._robot.footprint.half_width_m)
        reach = self._robot.reach_at(foot_m + height_m / 2)
        for margin in (_MARGIN_M, 0.0):
            found = stances(self._scene, self._robot, tight, region, foot_m, reach - margin / 2, margin_m=margin)
            if len(found.positions):
                break
        away = found.positions - found.targets
        away /= np.linalg.norm(away, axis=1, keepdims=True)
        behind = found.positions[:, None] + _BACKING_M[:, None] * away[:, None]
        free = floor.is_free(behind.reshape(-1, 2)).reshape(len(behind), len(_BACKING_M))
        usable = np.flatnonzero(free.any(axis=1))
        return _Options(behind[usable, free[usable].argmax(axis=1)], found.positions[usable], found.targets[usable])
