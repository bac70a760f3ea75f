"""Where the dog may stand: to look over a table, to take a bottle, or to set one down."""

from typing import NamedTuple

import numpy as np

from dogbench.agents.planner import LIFT_M, clears_edge
from dogbench.agents.seeing.careful import gaps
from dogbench.agents.seeing.chart import Array
from dogbench.agents.seeing.table import Table
from dogbench.task.task import Task

_HEADINGS = np.exp(2j * np.pi * np.arange(60) / 60)
_ASKEW = np.exp(1j * np.array([0.0, -0.4, 0.4]))
_CLOSER_M = (0.0, 0.08, 0.16, 0.26, 0.36)
_SPARE_REACH_M = 0.025
_LEAST_GAP_M, _GOOD_GAP_M = 0.035, 0.12
_OVER_EDGE_M = (0.09, 0.04)
_LOOK_FROM_M = 0.55
_OWN_M = 0.12


class Stances(NamedTuple):
    """Places, the points that they face, and what each is worth in metres of detour."""

    places: Array
    targets: Array
    extras_m: Array

    def only(self, kept: Array | np.bool_) -> "Stances":
        return Stances(*(column[kept] for column in self))


class Chooser:
    def __init__(self, task: Task) -> None:
        self._robot = task.robot

    def to_look(self, table: Table, obstacles: Array) -> Stances:
        rim, inward = table.rim(spacing_m=0.2)
        places = table.placed(rim - inward * (self._robot.footprint.front_m + _LOOK_FROM_M))
        found = Stances(places, np.full(len(places), table.centre), np.zeros(len(places)))
        return self._unhindered(found, table, obstacles, np.empty(0, complex), 0.12)

    def to_take(self, table: Table, bottle: complex, grip_m: float, obstacles: Array, things: Array) -> Stances:
        return self._reaching(table, np.full(len(_HEADINGS), bottle), _HEADINGS, grip_m, obstacles, things)

    def to_set_down(self, table: Table, width_m: float, grip_m: float, obstacles: Array, things: Array) -> Stances:
        spare_m = self.farthest_m(table, grip_m) - self._robot.footprint.front_m - 2 * _LEAST_GAP_M
        inset_m = min(width_m + 0.06, max(spare_m, width_m), 0.8 * table.half.real, 0.8 * table.half.imag)
        rim, inward = table.rim(inset_m, 0.15)
        headings = (inward[:, None] * table.turn * _ASKEW).ravel()
        return self._reaching(table, np.repeat(table.placed(rim), len(_ASKEW)), headings, grip_m, obstacles, things)

    def farthest_m(self, table: Table, grip_m: float) -> float:
        """``grip_m`` is the hand's height over the table, here and throughout."""
        return min(self._robot.reach_at(table.height_m + grip_m + lift_m) for lift_m in (0.0, LIFT_M)) - _SPARE_REACH_M

    def _reaching(
        self, table: Table, targets: Array, headings: Array, grip_m: float, obstacles: Array, things: Array
    ) -> Stances:
        """For each target and heading, the farthest stance from which the arm passes over the table's edge."""
        reaches_m, extras_m, solid = np.zeros(len(targets)), np.zeros(len(targets)), table.solid
        for extra_m, over_m in enumerate(_OVER_EDGE_M):
            for reach_m in self.farthest_m(table, grip_m) - np.array(_CLOSER_M):
                places = targets - reach_m * headings
                left = np.flatnonzero((reaches_m == 0) & (table.outside_m(places) > self._robot.footprint.front_m))
                for lift_m in (0.0, LIFT_M) if len(left) else ():
                    positions = np.column_stack([places[left].real, places[left].imag])
                    hand_m = table.top_m + grip_m + lift_m
                    left = left[clears_edge(self._robot, positions, reach_m, solid, solid.bottom_m, hand_m, over_m)]
                reaches_m[left], extras_m[left] = reach_m, extra_m
        found = Stances(targets - reaches_m * headings, targets, extras_m).only(reaches_m > 0)
        return self._unhindered(found, table, obstacles, things, self._robot.gripper.max_opening_m)

    def _unhindered(self, found: Stances, table: Table, obstacles: Array, things: Array, aside_m: float) -> Stances:
        """Those with room for the body, and nothing but the table within ``aside_m`` of the line to the target."""
        lengths_m = abs(found.targets - found.places)[:, None]
        backwards = (found.targets - found.places).conj()[:, None] / lengths_m
        outside_m = table.outside_m(obstacles)
        is_near = outside_m < lengths_m.max(initial=0) + self._robot.footprint.rear_m + _GOOD_GAP_M
        own = (np.concatenate([obstacles[is_near], things]) - found.places[:, None]) * backwards
        gap_m = gaps(self._robot.footprint, own)[0].min(1, initial=np.inf)
        is_foreign = np.concatenate([outside_m[is_near] > _OWN_M, np.ones(len(things), bool)])
        foreign = own[:, is_foreign]
        is_passed = foreign.real < lengths_m + aside_m / 3  # the fingers end just beyond the target
        is_open = ~(is_passed & (foreign.real > 0) & (abs(foreign.imag) < aside_m)).any(1)
        extras_m = found.extras_m + 8 * np.maximum(_GOOD_GAP_M - gap_m, 0)
        return found._replace(extras_m=extras_m).only(is_open & (gap_m > _LEAST_GAP_M))
