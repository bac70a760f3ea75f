"""Walking to one of many stances, on a route that is planned anew as the chart fills."""

import cmath
import math
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import numpy as np

from dogbench.agents.seeing.belief import Belief
from dogbench.agents.seeing.careful import CarefulBody
from dogbench.agents.seeing.chart import Array
from dogbench.agents.seeing.routes import Grid, turning_m
from dogbench.agents.seeing.stances import Stances
from dogbench.agents.walk import Walk
from dogbench.episode.action import Action
from dogbench.task.frames import wrap

_BACKING_M = np.arange(0.0, 0.5, 0.1)
_REPLAN_S, _RETRY_S = 1.2, 0.6
_NO_WAY_S, _JAMS = 6.0, 4
_STUCK_S, _STUCK_M, _STUCK_RAD = 4.0, 0.2, 0.8
_LOYALTY_M = 0.4
_CARROT_M, _AIM_M, _FACE_WITHIN_M, _THERE_M = 0.4, 0.7, 0.8, 0.15
_WALKING_MARGIN_M, _DOCKING_MARGIN_M = 0.07, 0.02
_DOCKED_M, _DOCKED_RAD, _DOCKING_S = 0.025, 0.06, 5.0


class Stance(NamedTuple):
    place: complex
    target: complex

    @property
    def facing(self) -> float:
        return cmath.phase(self.target - self.place)


class _Way:
    """A route as a line, and how far along it the dog is."""

    def __init__(self, points: Array, stance: Stance) -> None:
        self.stance, self.end = stance, complex(points[-1])
        marks_m = np.concatenate([[0], np.cumsum(abs(np.diff(points)))])
        self._step_m, self._at = 0.02, 0
        self._points: list[complex] = np.interp(np.arange(0, marks_m[-1] + 0.02, 0.02), marks_m, points).tolist()

    def advance(self, here: complex) -> float:
        """The length that is left."""
        points = self._points
        while self._at + 1 < len(points) and abs(points[self._at] - here) < _CARROT_M:
            self._at += 1
        return abs(points[self._at] - here) + (len(points) - 1 - self._at) * self._step_m

    def ahead(self, beyond_carrot_m: float = 0.0) -> complex:
        return self._points[min(self._at + round(beyond_carrot_m / self._step_m), len(self._points) - 1)]


class Travel:
    def __init__(self, body: CarefulBody, belief: Belief) -> None:
        self._body, self._belief, self._walk = body, belief, Walk(body)
        robot = body.robot
        tips_m = robot.arm.shoulder_position_m[0] + body.tucked(0.0).out_m + 0.4 * robot.gripper.max_opening_m
        self._with_hand = robot.footprint.model_copy(update={"front_m": max(robot.footprint.front_m, tips_m)})

    def to(
        self, stances: Callable[[Array], Stances], is_wanted: Callable[[], bool] = lambda: True
    ) -> Generator[Action, None, Stance | None]:
        """Ends a little behind the stance, or with none if there is no way or the walk is no longer wanted."""
        body, way, jams = self._body, None, list[complex]()
        spot, yaw_rad, moved_s = body.here, body.seen.base_yaw_rad, body.seen.time_s
        found_s = due_s = moved_s
        while is_wanted():
            time_s = body.seen.time_s
            if time_s >= due_s:
                way = yield from self._plan(stances, way, jams)
                due_s, found_s = (time_s + _REPLAN_S, time_s) if way else (time_s + _RETRY_S, found_s)
            if way is None:  # someone may be standing in the doorway
                if time_s > found_s + _NO_WAY_S:
                    return None
                moved_s = time_s
                yield body.action()
                continue
            if abs(way.end - body.here) < _THERE_M:
                return way.stance
            if abs(body.here - spot) > _STUCK_M or abs(wrap(body.seen.base_yaw_rad - yaw_rad)) > _STUCK_RAD:
                spot, yaw_rad, moved_s = body.here, body.seen.base_yaw_rad, time_s
            elif time_s > moved_s + _STUCK_S:
                if len(jams) == _JAMS:
                    return None
                jams.append(way.ahead())
                due_s = moved_s = time_s
            yield self._stride(way)
        return None

    def _plan(
        self, stances: Callable[[Array], Stances], old: _Way | None, jams: list[complex]
    ) -> Generator[Action, None, _Way | None]:
        body, obstacles = self._body, self._belief.obstacles
        found = stances(obstacles)
        if not len(found.places):
            return None
        footprint, away = body.robot.footprint, np.exp(1j * np.angle(found.places - found.targets))
        behind = found.places[:, None] + _BACKING_M * away[:, None]
        grid = Grid(footprint, np.append(obstacles, jams), np.append(behind[:, -1], body.here))
        # The dog turns to its target a little way back, where there is room for that.
        costs_m = _BACKING_M + 4 * np.maximum(turning_m(footprint) - grid.room_m(behind), 0)
        extras_m = found.extras_m + costs_m.min(1)
        if old:
            extras_m += np.minimum(abs(found.places - old.stance.place), _LOYALTY_M)
        search = grid.route(body.here, behind[np.arange(len(behind)), costs_m.argmin(1)], extras_m)
        while True:
            try:
                next(search)
            except StopIteration as done:
                route = done.value
                return route and _Way(route.points, Stance(*(complex(column[route.goal]) for column in found[:2])))
            yield self._stride(old) if old else body.action()

    def _stride(self, way: _Way) -> Action:
        body, here = self._body, self._body.here
        left_m, carrot = way.advance(here), way.ahead()
        body.outline, body.margin_m = self._with_hand, _WALKING_MARGIN_M
        if left_m < _FACE_WITHIN_M:
            body.outline = body.robot.footprint
            return self._walk.stride(carrot, left_m - abs(carrot - here), way.stance.facing)
        heading = cmath.phase(way.ahead(_AIM_M - _CARROT_M) - here)
        # Sideways the dog fits no doorway, so it turns before it gathers speed.
        share = min(1.0, max(0.05, 1.5 - 1.3 * abs(wrap(heading - body.seen.base_yaw_rad))))
        return self._walk.stride(here + share * (carrot - here), (left_m - _CARROT_M) * (share == 1), heading)

    def dock(self, stance: Callable[[], Stance], within_m: float = _DOCKED_M) -> Iterator[Action]:
        """Turn and step to a stance that may move as it is seen better, or as near to it as is safe, and stand."""
        body = self._body
        body.outline, body.margin_m = body.robot.footprint, _DOCKING_MARGIN_M
        until_s, pivot = body.seen.time_s + _DOCKING_S, body.here
        while body.seen.time_s < until_s:
            now = stance()
            askew_rad = abs(wrap(now.facing - body.seen.base_yaw_rad))
            if askew_rad < _DOCKED_RAD and abs(now.place - body.here) < within_m:
                break
            if askew_rad > math.pi / 6:
                until_s += body.period_s / 2
            yield self._walk.stride(pivot if askew_rad > math.pi / 6 else now.place, 0.0, now.facing)
        yield from body.wait(1.5 * body.robot.gait.period_s)
