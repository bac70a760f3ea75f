"""One bottle: find it, take it, and set it down on its destination."""

import cmath
from collections.abc import Generator, Iterator

import numpy as np

from dogbench.agents.planner import GRIP_SHARE, LIFT_M
from dogbench.agents.seeing.belief import Belief
from dogbench.agents.seeing.careful import CarefulBody
from dogbench.agents.seeing.chart import Array
from dogbench.agents.seeing.stances import Chooser, Stances
from dogbench.agents.seeing.tabletop import Tabletop, Thing
from dogbench.agents.seeing.travel import Stance, Travel
from dogbench.episode.action import Action
from dogbench.task.task import Task

_VIEWS, _ATTEMPTS = 5, 8
_NEW_VIEW_M = 0.9
_FRAME_PATIENCE_S = 3.0
_OVERREACH_M, _ASIDE_RAD = 0.055, 0.5
_APART_M = 0.22
_PRESS_M = 0.002
Outcome = Generator[Action, None, bool]


class Errand:
    def __init__(self, task: Task, index: int, body: CarefulBody, belief: Belief, travel: Travel) -> None:
        scene, delivery = task.scene, task.scene.deliveries[index]
        self._body, self._belief, self._travel, self._chooser = body, belief, travel, Chooser(task)
        self._bottle, source = scene.bottles[index], scene.source_of(delivery.bottle)
        self._source, self._destination = belief.tops[str(source)], belief.tops[delivery.destination]
        later = [other.bottle for other in scene.deliveries[index + 1 :]]
        self._rivals = [scene.objects[name] for name in later if scene.source_of(name) == source]
        self._grip_m = GRIP_SHARE * self._bottle.size_m[2]
        # Where the dog has looked for the bottle, and where it saw no top on the destination.
        self._views: list[complex] = []
        self._blind_spots: list[complex] = []

    def run(self) -> Outcome:
        for _ in range(_ATTEMPTS):
            self._belief.watched = self._source
            self._body.rest = self._body.tucked(self._source.table.height_m + self._grip_m + LIFT_M / 2)
            if (thing := (yield from self._find())) is None:
                return False
            if (yield from self._take(thing)):
                break
        else:
            return False
        self._belief.watched = self._destination
        for _ in range(_ATTEMPTS):
            if not self._holds():
                break
            if (yield from self._set_down()):
                return True
        return False

    def _likeliest(self) -> Thing | None:
        """Of the right size, and no more like another bottle of the same table."""
        things = [
            thing
            for thing in self._source.things
            if thing.has_size_of(self._bottle)
            and all(abs(thing.face - placed) > _APART_M / 2 for placed in self._source.delivered)
            and all(thing.unlikeness(self._bottle) <= thing.unlikeness(rival) for rival in self._rivals)
        ]
        return min(things, key=lambda thing: thing.unlikeness(self._bottle) + thing.blur_m, default=None)

    def _find(self) -> Generator[Action, None, Thing | None]:
        def new_views(obstacles: Array) -> Stances:
            found = self._chooser.to_look(self._source.table, obstacles)
            return found.only((abs(found.places[:, None] - np.array(self._views)) > _NEW_VIEW_M).all(1))

        while not self._likeliest() and len(self._views) < _VIEWS:
            if not (view := (yield from self._travel.to(new_views, lambda: not self._likeliest()))):
                break
            self._views.append(view.place)
            yield from self._travel.dock(lambda: Stance(self._body.here, self._source.table.centre))
            yield from self._look()
        return self._likeliest()

    def _look(self, frames: int = 2) -> Iterator[Action]:
        """Stand until that many frames taken from here have come."""
        body, belief = self._body, self._belief
        since_s = body.seen.time_s - body.period_s
        for _ in range(frames):
            while belief.frame_s <= since_s and body.seen.time_s < since_s + _FRAME_PATIENCE_S:
                yield body.action()
            since_s = max(since_s, belief.frame_s)

    def _others(self, top: Tabletop, but: Thing | None = None) -> Array:
        faces = [thing.face for thing in top.things if not but or abs(thing.face - but.face) > self._bottle.size_m[0]]
        return np.append(faces + top.delivered, top.tall)

    def _is_in_reach(self, target: complex, top: Tabletop) -> bool:
        own = (target - self._body.here) * cmath.rect(1, -self._body.seen.base_yaw_rad)
        farthest_m = self._chooser.farthest_m(top.table, self._grip_m)
        return abs(own) < farthest_m + _OVERREACH_M and abs(cmath.phase(own)) < _ASIDE_RAD

    def _take(self, thing: Thing) -> Outcome:
        body, top, bottle = self._body, self._source, self._bottle

        def stances(obstacles: Array) -> Stances:
            others = self._others(top, thing)
            return self._chooser.to_take(top.table, thing.centre(bottle), self._grip_m, obstacles, others)

        if not (stance := (yield from self._travel.to(stances, lambda: self._likeliest() is thing))):
            return False
        back = stance.place - stance.target
        yield from self._travel.dock(lambda: Stance(thing.centre(bottle) + back, thing.centre(bottle)))
        stood_s = body.seen.time_s - body.period_s
        yield from self._look()
        if thing.time_s < stood_s or not thing.has_size_of(bottle):
            top.things.remove(thing)
            return False
        at, grip_m = thing.centre(bottle), top.table.top_m + self._grip_m
        if self._likeliest() is not thing or not self._is_in_reach(at, top):
            return False
        self._belief.watched = None
        top.things.remove(thing)
        yield from body.reach((at.real, at.imag, grip_m))
        yield from body.grip(0.0)
        if not self._holds():
            yield from self._withdraw()
            return False
        yield from body.reach((at.real, at.imag, grip_m + LIFT_M))
        highest_m = max(top.table.height_m, self._destination.table.height_m)
        body.rest = body.tucked(highest_m + self._grip_m + LIFT_M + 0.01)
        yield from body.move_hand(body.hand.towards(body.rest, 0.6))
        return True

    def _holds(self) -> bool:
        """By the fingers' gap, since a real gripper may measure no force."""
        return self._body.seen.gripper_m > 0.4 * self._bottle.size_m[0]

    def _set_down(self) -> Outcome:
        body, top, table = self._body, self._destination, self._destination.table
        planned_on = (table.centre, table.turn)

        def stances(obstacles: Array) -> Stances:
            others, width_m = self._others(top), self._bottle.size_m[0]
            found = self._chooser.to_set_down(table, width_m, self._grip_m, obstacles, others)
            nonlocal planned_on
            planned_on = (table.centre, table.turn)
            is_new = (abs(found.places[:, None] - np.array(self._blind_spots)) > _NEW_VIEW_M).all(1)
            return found.only(is_new & (abs(found.targets[:, None] - others) > _APART_M).all(1))

        if not (stance := (yield from self._travel.to(stances, self._holds))):
            return False
        own = (np.array(stance) - planned_on[0]) / planned_on[1]
        yield from self._travel.dock(lambda: Stance(*table.placed(own).tolist()))
        stood_s = body.seen.time_s - body.period_s
        yield from self._look(1)
        if top.measured_s < stood_s:  # the bottle may hide all of a small table
            yield from body.move_hand(body.hand._replace(yaw_rad=_ASIDE_RAD))
            yield from self._look(1)
        at = complex(table.placed(own)[1])
        is_free = (abs(self._others(top) - at) > 0.7 * _APART_M).all()
        if top.measured_s < stood_s:
            self._blind_spots.append(stance.place)
            return False
        if not (is_free and self._is_in_reach(at, top)):
            return False
        self._belief.watched = None
        yield from body.reach((at.real, at.imag, table.top_m + self._grip_m + LIFT_M / 2))
        yield from body.reach((at.real, at.imag, table.top_m + self._grip_m - _PRESS_M))
        top.delivered.append(at)
        yield from self._withdraw()
        return True

    def _withdraw(self) -> Iterator[Action]:
        yield from self._body.release()
        yield from self._body.move_hand(self._body.hand._replace(out_m=self._body.rest.out_m))
