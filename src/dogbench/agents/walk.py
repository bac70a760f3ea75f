"""Walking along waypoints to a stance. Of the world, it reads only the base's pose, so odometry will do."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from dogbench.agents.body import PATIENCE_S, Body
from dogbench.episode.action import Action
from dogbench.task.frames import wrap

_CRUISE_SHARE = 0.55
_BRAKING_M_S2 = 0.6
_ARRIVED_M = 0.025
_CORNER_M = 0.12
_FACE_TARGET_WITHIN_M = 0.9
_LOOK_AHEAD_M = 0.25


class Waypoint(NamedTuple):
    """``narrow`` says that there is no room to turn on the way to it."""

    point: complex
    narrow: bool


@dataclass(frozen=True)
class Visit:
    """Points are x + iy. The dog turns at the last waypoint to face the target, then walks straight to its stance."""

    waypoints: list[Waypoint]
    stance: complex
    target: complex


class Hopeless(Exception):
    """The dog is stuck or down, or has lost the bottle."""


class Blocked(Exception):
    """The way is barred for now; another may do."""


class Walk:
    def __init__(self, body: Body) -> None:
        self._body = body
        # Asked every few periods of a walk, which is given up on a no.
        self.is_worthwhile: Callable[[], bool] = lambda: True
        # Given each twist, it says what share of it to use. Time lost that way does not count as being stuck.
        self.restraint: Callable[[Sequence[float]], float] | None = None
        self._held_back_s = 0.0

    def visit(self, visit: Visit) -> Iterator[Action]:
        facing = cmath.phase(visit.target - visit.stance)
        yield from self.follow(visit.waypoints, facing)
        yield from self.turn(visit.waypoints[-1].point, facing, 0.15)
        yield from self.stand_at(visit.stance, facing)

    def stand_at(self, stance: complex, facing: float) -> Iterator[Action]:
        for _ in self._nearing(stance, _ARRIVED_M):
            yield self.stride(stance, 0.0, facing)
        yield from self._body.wait(1.5 * self._body.robot.gait.period_s)

    def follow(self, waypoints: list[Waypoint], facing: float | None = None) -> Iterator[Action]:
        if not waypoints:
            return
        # The first waypoint is the nearest place with room to turn.
        heading = self._body.seen.base_yaw_rad
        for _ in self._nearing(waypoints[0].point, _CORNER_M / 2):
            yield self.stride(waypoints[0].point, 0.1, heading)
        for index, ((previous, _), (point, narrow)) in enumerate(pairwise(waypoints), 1):
            if narrow:
                yield from self._thread(previous, point)
                continue
            legs = list(takewhile(lambda leg: not leg[1].narrow, pairwise(waypoints[index:])))
            beyond_m, last = sum(abs(b.point - a.point) for a, b in legs), index + len(legs) + 1 == len(waypoints)
            for gap in self._nearing(point, _CORNER_M):
                near = last and gap + beyond_m < _FACE_TARGET_WITHIN_M
                heading = facing if near and facing is not None else cmath.phase(point - self._body.here)
                yield self.stride(point, beyond_m, heading)

    def _thread(self, entry: complex, end: complex) -> Iterator[Action]:
        """Line up, then keep to the line."""
        along = (end - entry) / abs(end - entry)
        yield from self.turn(entry, cmath.phase(along), 0.1)
        for left_m in self._until(lambda: ((end - self._body.here) / along).real, _CORNER_M / 2):
            beyond_m = max(0.0, left_m - _LOOK_AHEAD_M)
            yield self.stride(end - beyond_m * along, beyond_m, cmath.phase(along))

    def turn(self, spot: complex, heading: float, within_rad: float) -> Iterator[Action]:
        for _ in self._until(lambda: abs(wrap(heading - self._body.seen.base_yaw_rad)), within_rad):
            yield self.stride(spot, 0.0, heading)

    def _nearing(self, point: complex, within_m: float) -> Iterator[float]:
        return self._until(lambda: abs(point - self._body.here), within_m)

    def _until(self, error: Callable[[], float], tolerance: float) -> Iterator[float]:
        """The error in each control period while it is too large. It must keep falling, so no walk lasts for ever."""
        best, deadline_s = math.inf, 0.0
        while (now := error()) > tolerance:
            time_s = self._body.seen.time_s - self._held_back_s
            if now < best - _ARRIVED_M:
                best, deadline_s = now, time_s + PATIENCE_S
                if not self.is_worthwhile():
                    raise Hopeless
            elif time_s > deadline_s:
                raise Hopeless
            yield now

    def stride(self, goal: complex, beyond_m: float, heading: float) -> Action:
        """A step towards the goal, slow enough to stop ``beyond_m`` past it."""
        body = self._body
        yaw, gap = body.seen.base_yaw_rad, goal - body.here
        forwards, sideways, turning = (_CRUISE_SHARE * limit for limit in body.robot.gait.max_twist)
        left_m = abs(gap) + max(beyond_m, 0.0)
        velocity = cmath.rect(min(math.sqrt(2 * _BRAKING_M_S2 * left_m), 2.5 * left_m), cmath.phase(gap) - yaw)
        velocity /= max(1.0, math.hypot(velocity.real / forwards, velocity.imag / sideways))
        yaw_rate = max(-turning, min(turning, 3.0 * wrap(heading - yaw)))
        body.hand = body.hand.towards(body.rest, 0.06)
        if self.restraint:
            share = self.restraint((velocity.real, velocity.imag, yaw_rate))
            velocity, yaw_rate = share * velocity, share * yaw_rate
            self._held_back_s += (1 - share) * body.period_s
        return body.action((velocity.real, velocity.imag, yaw_rate))
