"""Where the reference agent stands, and how it gets there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
import shapely

from dogbench.agents.arm import Hand, angles_of
from dogbench.agents.walk import Visit, Waypoint
from dogbench.task.floor import FloorPlan, Points, outline, union
from dogbench.task.objects import SceneObject
from dogbench.task.task import Task
from dogbench.task.tour import shortest_tour, stances

GRIP_SHARE = 0.6  # of the bottle's height: above its centre of mass, so that it hangs upright
LIFT_M = 0.07
_MARGIN_M = 0.05
# Room round the body, and from a table's edge to the arm's axis: what is comfortable first, then what will just do.
_ROOM_M = ((_MARGIN_M, 0.09), (0.0, 0.09), (0.0, 0.04))
_BACKING_M = np.arange(0.0, 0.6, 0.05)
_CLOSER_M = np.arange(0.0, 0.5, 0.04)


@dataclass(frozen=True)
class _Options:
    doorsteps: Points
    positions: Points
    targets: Points


def _complex(point: Points) -> complex:
    return complex(point[0], point[1])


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


class _Map:
    """The floor at one clearance, without and with the lanes through narrower gaps."""

    def __init__(self, obstacles: list[SceneObject], clearance_m: float, half_width_m: float) -> None:
        self._clearance_m, self.open = clearance_m, FloorPlan(obstacles, clearance_m)
        found = _lanes(obstacles, self.open, clearance_m, half_width_m + _MARGIN_M)
        self.passable = self.open if found is None else FloorPlan(obstacles, clearance_m, found)

    def nearest(self, point: complex) -> Points:
        return self.open.nearest_free(np.array([point.real, point.imag]))

    def route(self, start: Points, end: Points) -> list[Waypoint]:
        points = self.passable.route(start, end)
        room_m = [self.open.solid.distance(shapely.LineString(leg)) for leg in pairwise([start, *points])]
        return [Waypoint(_complex(p), room < 0.9 * self._clearance_m) for p, room in zip(points, room_m, strict=True)]


class Planner:
    def __init__(self, task: Task) -> None:
        self._scene, self._robot = task.scene, task.robot
        self._obstacles = list(task.scene.obstacles.values())
        self._tight = FloorPlan(self._obstacles, task.robot.footprint.half_width_m)
        self._built: dict[float, _Map] = {}

    def _maps(self) -> Iterator[_Map]:
        """Room to turn anywhere is best; a cramped scene may leave only room to pass."""
        front_m, rear_m, half_width_m = (size for _, size in self._robot.footprint)
        turning_m = math.hypot(max(front_m, rear_m), half_width_m)
        for clearance in (turning_m + _MARGIN_M, (turning_m + half_width_m) / 2, half_width_m + 0.06):
            if clearance not in self._built:
                self._built[clearance] = _Map(self._obstacles, clearance, half_width_m)
            yield self._built[clearance]

    def delivery(self, index: int, here: complex, bottles: Points) -> tuple[Visit, Visit] | None:
        """The visits that fetch a bottle and set it down, given where all bottles (n, 3) are now."""
        bottle, table = self._scene.bottles[index], self._scene.destinations[index]
        source = self._scene.objects[str(self._scene.source_of(self._scene.deliveries[index].bottle))]
        width, _, height = bottle.size_m
        others = shapely.multipoints(np.delete(bottles, index, axis=0)[:, :2])
        top = outline(table).buffer(-min(width + 0.02, 0.4 * min(table.size_m[:2])), join_style="mitre")
        top = top.difference(union(s for s in self._obstacles if s.top_m > table.top_m + 0.01).buffer(0.15))
        free = max(shapely.get_parts(top.difference(others.buffer(0.25))), key=lambda part: part.area)
        stops = [(shapely.Point(bottles[index, :2]), source), (free, table)]

        for floor in self._maps():
            start = floor.nearest(here)
            options = [self._options(floor.open, region, under, height, others) for region, under in stops]
            length, chosen = shortest_tour(floor.passable, [start[None], *(option.doorsteps for option in options)])
            if math.isfinite(length):
                visits = []
                for option, best in zip(options, chosen[1:], strict=True):
                    waypoints = floor.route(start, option.doorsteps[best])
                    visits.append(Visit(waypoints, _complex(option.positions[best]), _complex(option.targets[best])))
                    start = option.doorsteps[best]
                return visits[0], visits[1]
        return None

    def home(self, here: complex) -> list[Waypoint]:
        """The way back to the start; none if there is none."""
        goal = complex(*self._scene.robot_start_pose.position[:2])
        routes = (floor.route(floor.nearest(here), floor.nearest(goal)) for floor in self._maps())
        return next(filter(None, routes), [])

    def _options(self, floor: FloorPlan, region: Any, table: SceneObject, height_m: float, others: Any) -> _Options:
        """The farthest stances that will do, each with the nearest free point straight behind it."""
        grip_m, jaws_m = table.top_m + GRIP_SHARE * height_m, self._robot.gripper.max_opening_m
        farthest_m = min(self._robot.reach_at(grip_m), self._robot.reach_at(grip_m + LIFT_M))
        taller = union(solid for solid in self._obstacles if solid.top_m > table.top_m + 0.01)
        for (margin, over_edge), closer in product(_ROOM_M, _CLOSER_M):
            reach = farthest_m - margin / 2 - closer
            found = stances(self._scene, self._robot, self._tight, region, table.top_m, reach, margin_m=margin)
            away = (found.positions - found.targets) / reach
            behind = found.positions[:, None] + _BACKING_M[:, None] * away[:, None]
            free = floor.is_free(behind.reshape(-1, 2)).reshape(len(behind), len(_BACKING_M))
            arms = shapely.linestrings(np.stack([found.positions, found.targets], axis=1))
            clear = ~shapely.dwithin(others, arms, 1.15 * jaws_m)
            clear &= ~shapely.dwithin(taller, arms, (0.9 if margin else 0.5) * jaws_m)
            for lift_m in (0.0, LIFT_M):
                clear &= self._clears_edge(found.positions, reach, table, grip_m + lift_m, over_edge)
            if len(usable := np.flatnonzero(free.any(axis=1) & clear)):
                break
        return _Options(behind[usable, free[usable].argmax(axis=1)], found.positions[usable], found.targets[usable])

    def _clears_edge(self, positions: Points, reach_m: float, table: SceneObject, grip_m: float, over_m: float) -> Any:
        """Whether the arm passes over the table's edge; at a high table it does so only with the elbow well bent."""
        arm = self._robot.arm
        out_m, _, up_m = arm.shoulder_position_m
        up_m += self._robot.standing_height_m
        shoulder = angles_of(arm, Hand(0.0, reach_m - out_m, grip_m - up_m))[1]
        outs = (out_m, out_m + arm.upper_arm_m * math.cos(shoulder), reach_m - arm.hand_m)
        ups = (up_m, up_m - arm.upper_arm_m * math.sin(shoulder), grip_m)
        edge_m = shapely.distance(outline(table), shapely.points(positions))
        return np.interp(edge_m, outs, ups) >= min(grip_m - 1e-6, table.top_m + over_m)
