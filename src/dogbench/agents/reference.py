"""The agent that shows the task can be done: it plans on true poses, walks, grasps, carries and places."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from dogbench.agents.body import Body
from dogbench.agents.people import GiveWay
from dogbench.agents.planner import GRIP_SHARE, LIFT_M, Planner
from dogbench.agents.walk import Blocked, Hopeless, Visit, Walk, Waypoint
from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.task.objects import SceneObject
from dogbench.task.task import Task

_ATTEMPTS = 3
_DETOURS = 12
_IN_THE_WAY_M = 2.0


class Reference:
    """Plans round obstacles, walks, grasps, carries and places, on true poses."""

    track = "state"

    def reset(self, task: Task) -> None:
        self._task, self._planner = task, Planner(task)
        self._script: Iterator[Action] | None = None

    def act(self, observation: Observation) -> Action:
        if self._script is None:
            self._body = Body(self._task, observation)
            self._walk, self._script = Walk(self._body), self._deliver_all()
            self._walkers = self._task.scene.walkers
            self._give_way = GiveWay(self._body, max((walker.size_m[0] / 2 for walker in self._walkers), default=0.0))
            if self._walkers or not self._planner.terrain.is_flat:
                self._walk.restraint = self._restraint
        self._body.seen = observation
        try:
            return next(self._script)
        except (StopIteration, Hopeless):
            return Action(stop=True)

    def _restraint(self, twist: Sequence[float]) -> float:
        pace, people = self._planner.pace(self._body.here), self._body.seen.people
        return min(pace, self._give_way.share(twist, people.tolist())) if len(people) else pace

    def _travel(self, waypoints: list[Waypoint], go: Callable[[list[Waypoint]], Iterator[Action]]) -> Iterator[Action]:
        """Whenever people block the way for long, take another."""
        for _ in range(_DETOURS):
            try:
                yield from go(waypoints)
                return
            except Blocked:
                waypoints = self._planner.detour(self._body.here, waypoints[-1].point, self._people_near())
                if not waypoints:
                    break
        raise Hopeless

    def _people_near(self) -> list[SceneObject]:
        return [
            walker.placed(complex(x, y), 0.0, 0.0)
            for walker, (x, y, _, _) in zip(self._walkers, self._body.seen.people.tolist(), strict=True)
            if abs(complex(x, y) - self._body.here) < _IN_THE_WAY_M
        ]

    def _visit(self, visit: Visit) -> Iterator[Action]:
        return self._travel(visit.waypoints, lambda waypoints: self._walk.visit(replace(visit, waypoints=waypoints)))

    def _deliver_all(self) -> Iterator[Action]:
        """The whole episode, one action a control period. It ends early when there is nothing left to try."""
        for index in range(len(self._task.scene.deliveries)):
            if not (yield from self._deliver(index)):
                return
        if self._task.scene.success_conditions.robot_near_start:
            home = complex(*self._task.scene.robot_start_pose.position[:2])
            yield from self._travel(self._planner.route(self._body.here, home), self._walk.follow)
        yield from self._body.wait(3.0)

    def _deliver(self, index: int) -> Generator[Action, None, bool]:
        body, walk, height = self._body, self._walk, self._task.scene.bottles[index].size_m[2]
        grip_m = (GRIP_SHARE - 0.5) * height
        set_down_m = self._task.scene.destinations[index].top_m + height / 2 + grip_m
        for _ in range(_ATTEMPTS):
            visits = self._planner.delivery(index, body.here, body.seen.bottle_positions_m)
            if visits is None or not self._upright(index):
                return False
            fetch, place = visits
            x, y, z = body.seen.bottle_positions_m[index].tolist()
            source_m, destination_m = (self._planner.terrain.height_m(visit.stance) for visit in visits)
            body.rest = body.tucked(z + grip_m + LIFT_M / 2 - source_m)
            yield from self._visit(fetch)
            yield from body.reach((x, y, z + grip_m))
            yield from body.grip(0.0)
            yield from body.reach((x, y, z + grip_m + LIFT_M))
            if body.seen.bottle_positions_m[index, 2] > z + LIFT_M / 2:
                break
            yield from body.release()
            yield from body.move_hand(body.rest)
        else:
            return False

        body.rest = body.tucked(max(z + grip_m - source_m, set_down_m - destination_m) + LIFT_M)
        yield from body.move_hand(body.hand.towards(body.rest, 0.6))
        walk.is_worthwhile = lambda: self._holds(index)
        yield from self._visit(place)
        walk.is_worthwhile = lambda: True
        x, y = place.target.real, place.target.imag
        yield from body.reach((x, y, set_down_m + LIFT_M / 2))
        # The bottle may have slipped in the jaws, so its own height says how far to lower it.
        above_m = body.seen.bottle_positions_m[index, 2] + grip_m - set_down_m
        if abs(above_m) > 2 * LIFT_M:
            return False
        yield from body.move_hand(body.hand._replace(up_m=body.hand.up_m - above_m))
        yield from body.release()
        yield from body.move_hand(body.hand._replace(out_m=body.rest.out_m))
        return True

    def _upright(self, index: int) -> bool:
        x, y, _, _ = self._body.seen.bottle_quats_xyzw[index]
        return bool(x * x + y * y < 0.01)

    def _holds(self, index: int) -> bool:
        hand = self._body.hand_at(self._body.seen.bottle_positions_m[index].tolist())
        return math.dist(hand[1:], self._body.hand[1:]) < 0.15 + self._task.scene.bottles[index].size_m[2] / 2
