"""The agent that shows the task can be done: it plans on true poses, walks, grasps, carries and places."""

import cmath
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import pairwise, takewhile

from dogbench.agents.arm import Hand, angles_of, hand_at, hand_of
from dogbench.agents.planner import GRIP_SHARE, LIFT_M, Planner, Visit, Waypoint
from dogbench.episode.action import STILL, Action
from dogbench.episode.observation import Observation
from dogbench.task.frames import wrap
from dogbench.task.task import Task

_CRUISE_SHARE = 0.55
_BRAKING_M_S2 = 0.6
_ARRIVED_M = 0.025
_CORNER_M = 0.12
_FACE_TARGET_WITHIN_M = 0.9
_HAND_SPEED_M_S = 0.6
_ATTEMPTS = 3
_LOOK_AHEAD_M = 0.25
_PATIENCE_S = 5.0


class _Hopeless(Exception):
    """The dog is stuck or down, or has lost the bottle."""


class Reference:
    """Plans round obstacles, walks, grasps, carries and places, on true poses."""

    def reset(self, task: Task) -> None:
        self._task, self._robot, self._arm = task, task.robot, task.robot.arm
        self._planner = Planner(task)
        self._opening_m = task.robot.gripper.max_opening_m
        self._carrying: int | None = None
        self._script = self._deliver_all()

    def act(self, observation: Observation) -> Action:
        self._seen = observation
        try:
            return next(self._script)
        except (StopIteration, _Hopeless):
            return Action(stop=True)

    @property
    def _here(self) -> complex:
        return complex(*self._seen.base_position_m[:2].tolist())

    def _action(self, twist: Sequence[float] = STILL) -> Action:
        return Action(twist, angles_of(self._arm, self._hand), self._opening_m)

    def _deliver_all(self) -> Iterator[Action]:
        """The whole episode, one action a control period. It ends early when there is nothing left to try."""
        self._hand = self._rest = hand_of(self._arm, self._seen.arm_rad.tolist())
        for index in range(len(self._task.scene.deliveries)):
            if not (yield from self._deliver(index)):
                return
        if self._task.scene.success_conditions.robot_near_start:
            home = self._planner.home(self._here)
            yield from self._follow(home)
        yield from self._wait(3.0)

    def _deliver(self, index: int) -> Generator[Action, None, bool]:
        height = self._task.scene.bottles[index].size_m[2]
        grip_m = (GRIP_SHARE - 0.5) * height
        set_down_m = self._task.scene.destinations[index].top_m + height / 2 + grip_m
        for _ in range(_ATTEMPTS):
            visits = self._planner.delivery(index, self._here, self._seen.bottle_positions_m)
            if visits is None or not self._upright(index):
                return False
            fetch, place = visits
            x, y, z = self._seen.bottle_positions_m[index].tolist()
            self._rest = self._tucked(z + grip_m + LIFT_M / 2)
            yield from self._visit(fetch)
            yield from self._reach((x, y, z + grip_m))
            yield from self._grip(0.0)
            yield from self._reach((x, y, z + grip_m + LIFT_M))
            if self._seen.bottle_positions_m[index, 2] > z + LIFT_M / 2:
                break
            yield from self._grip(self._robot.gripper.max_opening_m)
            yield from self._move_hand(self._rest)
        else:
            return False

        self._rest = self._tucked(max(z + grip_m, set_down_m) + LIFT_M)
        yield from self._move_hand(self._hand.towards(self._rest, 0.6))
        self._carrying = index
        yield from self._visit(place)
        self._carrying = None
        x, y = place.target.real, place.target.imag
        yield from self._reach((x, y, set_down_m + LIFT_M / 2))
        # The bottle may have slipped in the jaws, so its own height says how far to lower it.
        above_m = self._seen.bottle_positions_m[index, 2] + grip_m - set_down_m
        if abs(above_m) > 2 * LIFT_M:
            return False
        yield from self._move_hand(self._hand._replace(up_m=self._hand.up_m - above_m))
        yield from self._grip(self._robot.gripper.max_opening_m)
        yield from self._move_hand(self._hand._replace(out_m=self._rest.out_m))
        return True

    def _upright(self, index: int) -> bool:
        x, y, _, _ = self._seen.bottle_quats_xyzw[index]
        return bool(x * x + y * y < 0.01)

    def _tucked(self, height_m: float) -> Hand:
        shoulder_m = self._robot.standing_height_m + self._arm.shoulder_position_m[2]
        return Hand(0.0, self._arm.hand_m + 0.3 * self._arm.upper_arm_m, height_m - shoulder_m)

    def _visit(self, visit: Visit) -> Iterator[Action]:
        facing = cmath.phase(visit.target - visit.stance)
        yield from self._follow(visit.waypoints, facing)
        yield from self._turn(visit.waypoints[-1].point, facing, 0.15)
        for _ in self._nearing(visit.stance, _ARRIVED_M):
            yield self._stride(visit.stance, 0.0, facing)
        yield from self._wait(1.5 * self._robot.gait.period_s)

    def _follow(self, waypoints: list[Waypoint], facing: float | None = None) -> Iterator[Action]:
        if not waypoints:
            return
        # The first waypoint is the nearest place with room to turn.
        heading = self._seen.base_yaw_rad
        for _ in self._nearing(waypoints[0].point, _CORNER_M / 2):
            yield self._stride(waypoints[0].point, 0.1, heading)
        for index, ((previous, _), (point, narrow)) in enumerate(pairwise(waypoints), 1):
            if narrow:
                yield from self._thread(previous, point)
                continue
            legs = list(takewhile(lambda leg: not leg[1].narrow, pairwise(waypoints[index:])))
            beyond_m, last = sum(abs(b.point - a.point) for a, b in legs), index + len(legs) + 1 == len(waypoints)
            for gap in self._nearing(point, _CORNER_M):
                near = last and gap + beyond_m < _FACE_TARGET_WITHIN_M
                heading = facing if near and facing is not None else cmath.phase(point - self._here)
                yield self._stride(point, beyond_m, heading)

    def _thread(self, entry: complex, end: complex) -> Iterator[Action]:
        """Line up, then keep to the line."""
        along = (end - entry) / abs(end - entry)
        yield from self._turn(entry, cmath.phase(along), 0.1)
        for left_m in self._until(lambda: ((end - self._here) / along).real, _CORNER_M / 2):
            beyond_m = max(0.0, left_m - _LOOK_AHEAD_M)
            yield self._stride(end - beyond_m * along, beyond_m, cmath.phase(along))

    def _turn(self, spot: complex, heading: float, within_rad: float) -> Iterator[Action]:
        for _ in self._until(lambda: abs(wrap(heading - self._seen.base_yaw_rad)), within_rad):
            yield self._stride(spot, 0.0, heading)

    def _nearing(self, point: complex, within_m: float) -> Iterator[float]:
        return self._until(lambda: abs(point - self._here), within_m)

    def _until(self, error: Callable[[], float], tolerance: float) -> Iterator[float]:
        """The error in each control period while it is too large. It must keep falling, so no walk lasts for ever."""
        best, deadline_s = math.inf, 0.0
        while (now := error()) > tolerance:
            seen = self._seen
            if now < best - _ARRIVED_M:
                best, deadline_s = now, seen.time_s + _PATIENCE_S
                # Progress comes every few periods, which is often enough to look at the bottle.
                if self._carrying is not None and not self._holds(self._carrying):
                    raise _Hopeless
            elif seen.time_s > deadline_s:
                raise _Hopeless
            yield now

    def _holds(self, index: int) -> bool:
        hand = hand_at(self._arm, self._seen, self._seen.bottle_positions_m[index].tolist())
        return math.dist(hand[1:], self._hand[1:]) < 0.15 + self._task.scene.bottles[index].size_m[2] / 2

    def _stride(self, goal: complex, beyond_m: float, heading: float) -> Action:
        """A step towards the goal, slow enough to stop ``beyond_m`` past it."""
        yaw, gap = self._seen.base_yaw_rad, goal - self._here
        forwards, sideways, turning = (_CRUISE_SHARE * limit for limit in self._robot.gait.max_twist)
        left_m = abs(gap) + max(beyond_m, 0.0)
        velocity = cmath.rect(min(math.sqrt(2 * _BRAKING_M_S2 * left_m), 2.5 * left_m), cmath.phase(gap) - yaw)
        velocity /= max(1.0, math.hypot(velocity.real / forwards, velocity.imag / sideways))
        yaw_rate = max(-turning, min(turning, 3.0 * wrap(heading - yaw)))
        self._hand = self._hand.towards(self._rest, 0.06)
        return self._action((velocity.real, velocity.imag, yaw_rate))

    def _reach(self, point_in_scene: Sequence[float]) -> Iterator[Action]:
        yield from self._move_hand(hand_at(self._arm, self._seen, point_in_scene))
        # The trunk leans as the arm stretches, which moves the goal a little.
        for _ in range(5):
            self._hand = self._hand.towards(hand_at(self._arm, self._seen, point_in_scene), 0.5)
            yield self._action()

    def _move_hand(self, goal: Hand) -> Iterator[Action]:
        start = self._hand
        steps = round((0.25 + math.dist(start, goal) / _HAND_SPEED_M_S) / self._task.control_period_s)
        for step in range(1, steps + 1):
            share = (1 - math.cos(math.pi * step / steps)) / 2
            # The heading is right before the jaws are near the bottle.
            self._hand = start.towards(goal, share)._replace(yaw_rad=start.towards(goal, min(1.0, 2 * share)).yaw_rad)
            yield self._action()

    def _grip(self, opening_m: float) -> Iterator[Action]:
        """Move the fingers until they stop."""
        self._opening_m, before = opening_m, math.inf
        deadline_s = self._seen.time_s + _PATIENCE_S
        while abs(self._seen.gripper_m - before) > 1e-3 and self._seen.time_s < deadline_s:
            before = self._seen.gripper_m
            yield from self._wait(0.08)

    def _wait(self, duration_s: float) -> Iterator[Action]:
        yield from [self._action()] * round(duration_s / self._task.control_period_s)
