"""Where the reference agent stands, and how it gets there."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import shapely

from dogbench.agents.arm import Hand, angles_of
from dogbench.agents.maps import MARGIN_M, Map, as_complex
from dogbench.agents.walk import Visit, Waypoint
from dogbench.task.floor import FloorPlan, Points, outline, union
from dogbench.task.objects import SceneObject
from dogbench.task.robot import Robot
from dogbench.task.task import Task
from dogbench.task.terrain import Terrain
from dogbench.task.tour import shortest_tour, stances

GRIP_SHARE = 0.6  # of the bottle's height: above its centre of mass, so that it hangs upright
LIFT_M = 0.07
# Room round the body, and from a table's edge to the arm's axis: what is comfortable first, then what will just do.
_ROOM_M = ((MARGIN_M, 0.09), (0.0, 0.09), (0.0, 0.04))
_BACKING_M = np.arange(0.0, 0.6, 0.05)
_CLOSER_M = np.arange(0.0, 0.5, 0.04)
# Ground within this of a level counts as that level.
_LEVEL_M = 0.08
_ASIDE_M = 1.3
_CUT_M = 0.1
# Shares of the cruising speed.
_PACES = {"stairs": 0.6, "ramp": 0.8}


@dataclass(frozen=True)
class _Options:
    doorsteps: Points
    positions: Points
    targets: Points


def clears_edge(
    robot: Robot, positions: Points, reach_m: float, table: SceneObject, ground_m: float, grip_m: float, over_m: float
) -> Any:
    """Whether the arm passes over the table's edge; at a high table it does so only with the elbow well bent."""
    arm = robot.arm
    out_m, _, up_m = arm.shoulder_position_m
    up_m += robot.standing_height_m + ground_m
    shoulder = angles_of(arm, Hand(0.0, reach_m - out_m, grip_m - up_m))[1]
    outs = (out_m, out_m + arm.upper_arm_m * math.cos(shoulder), reach_m - arm.hand_m)
    ups = (up_m, up_m - arm.upper_arm_m * math.sin(shoulder), grip_m)
    edge_m = shapely.distance(outline(table), shapely.points(positions))
    return np.interp(edge_m, outs, ups) >= min(grip_m - 1e-6, table.top_m + over_m)


class Planner:
    def __init__(self, task: Task) -> None:
        self._scene, self._robot = task.scene, task.robot
        self.terrain = Terrain(task.scene)
        self._obstacles = [*task.scene.obstacles.values(), *self.terrain.cliffs(task.robot.highest_step_m)]
        self._flights = [ground for ground in task.scene.grounds if ground.type in _PACES]
        self._tight = FloorPlan(self._obstacles, task.robot.footprint.half_width_m)
        self._built: dict[float, Map] = {}

    def pace(self, here: complex) -> float:
        """The share of the cruising speed that suits the ground."""
        near_m = self._robot.footprint.front_m
        return min((_PACES[f.type] for f in self._flights if f.covers(here.real, here.imag, near_m)), default=1.0)

    def _maps(self, people: Sequence[SceneObject] = ()) -> Iterator[Map]:
        """Room to turn anywhere is best; a cramped scene may leave only room to pass."""
        front_m, rear_m, half_width_m = (size for _, size in self._robot.footprint)
        turning_m = math.hypot(max(front_m, rear_m), half_width_m)
        clearances = [turning_m + MARGIN_M, (turning_m + half_width_m) / 2, half_width_m + 0.06]
        if any(solid.type != "table" for solid in self._obstacles):
            # Among walls and furniture a route has tight bends, which the dog cuts while it is still turning.
            clearances.insert(0, turning_m + MARGIN_M + _CUT_M)
        for clearance in clearances:
            built = {} if people else self._built
            if clearance not in built:
                built[clearance] = Map([*self._obstacles, *people], clearance, half_width_m, self._flights)
            yield built[clearance]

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
                    visits.append(
                        Visit(waypoints, as_complex(option.positions[best]), as_complex(option.targets[best]))
                    )
                    start = option.doorsteps[best]
                return visits[0], visits[1]
        return None

    def route(self, here: complex, goal: complex, people: Sequence[SceneObject] = ()) -> list[Waypoint]:
        """To the free point nearest the goal, round these people too; none if there is none."""
        routes = (floor.route(floor.nearest(here), floor.nearest(goal)) for floor in self._maps(people))
        return next(filter(None, routes), [])

    def detour(self, here: complex, goal: complex, people: Sequence[SceneObject]) -> list[Waypoint]:
        """Round these people. If they bar every way, the dog may be what hems them in, so it steps aside first."""
        around = self.route(here, goal, people)
        if not people or (around and abs(around[-1].point - goal) < 1e-6):
            return around
        towards = min((person.place - here for person in people), key=abs)
        spots = (here + turn * _ASIDE_M * towards / abs(towards) for turn in (1j, -1j, -1))
        asides = [aside for spot in spots if (aside := self.route(here, spot, people))]
        aside = max(asides, key=lambda way: abs(((way[-1].point - here) / towards).imag), default=[])
        onward = self.route(aside[-1].point if aside else here, goal)
        return onward and [*aside, *onward[bool(aside) :]]

    def _options(self, floor: FloorPlan, region: Any, table: SceneObject, height_m: float, others: Any) -> _Options:
        """The farthest stances that will do, each with the nearest free point straight behind it."""
        grip_m, jaws_m = table.top_m + GRIP_SHARE * height_m, self._robot.gripper.max_opening_m
        taller = union(solid for solid in self._obstacles if solid.top_m > table.top_m + 0.01)
        for (margin, over_edge), ground_m, closer in product(_ROOM_M, self._levels_m(region, table), _CLOSER_M):
            farthest_m = min(self._robot.reach_at(grip_m + lift_m - ground_m) for lift_m in (0.0, LIFT_M))
            reach = farthest_m - margin / 2 - closer
            found = stances(self._scene, self._robot, self._tight, region, table.top_m, reach, margin_m=margin)
            away = (found.positions - found.targets) / reach
            behind = found.positions[:, None] + _BACKING_M[:, None] * away[:, None]
            free = floor.is_free(behind.reshape(-1, 2)).reshape(len(behind), len(_BACKING_M))
            arms = shapely.linestrings(np.stack([found.positions, found.targets], axis=1))
            clear = ~shapely.dwithin(others, arms, 1.15 * jaws_m)
            clear &= ~shapely.dwithin(taller, arms, (0.9 if margin else 0.5) * jaws_m)
            clear &= abs(self.terrain.heights_m(*found.positions.T) - ground_m) <= _LEVEL_M
            for lift_m in (0.0, LIFT_M):
                clear &= clears_edge(self._robot, found.positions, reach, table, ground_m, grip_m + lift_m, over_edge)
            if len(usable := np.flatnonzero(free.any(axis=1) & clear)):
                break
        return _Options(behind[usable, free[usable].argmax(axis=1)], found.positions[usable], found.targets[usable])

    def _levels_m(self, region: Any, table: SceneObject) -> list[float]:
        """The heights of the ground from which the region might be reached, the table's own first."""
        if self.terrain.is_flat or region.is_empty:
            return [0.0]
        ring = shapely.get_coordinates(region.buffer(self._robot.working_reach_m))
        levels_m: list[float] = []
        for height_m in sorted(self.terrain.heights_m(*ring.T).tolist(), key=lambda h: abs(h - table.bottom_m)):
            if all(abs(height_m - level_m) > _LEVEL_M for level_m in levels_m):
                levels_m.append(height_m)
        return levels_m
