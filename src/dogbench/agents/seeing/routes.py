"""The cheapest way across a grid. What has not been seen counts as free, and room to spare is worth a detour."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from dogbench.agents.seeing.chart import Array
from dogbench.task.robot import Footprint

_CELL_M = 0.1
_BORDER_M = 1.3
_PASSING_M = 0.06
_CRAMPED, _SQUEEZED, _ESCAPE_M = 5.0, 30.0, 0.5
_BAND_M = 0.25
_ROUNDS_A_PERIOD = 250
_STEPS = np.array([complex(x, y) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) == 1])


class Route(NamedTuple):
    points: Array
    goal: int


def turning_m(footprint: Footprint) -> float:
    return math.hypot(max(footprint.front_m, footprint.rear_m), footprint.half_width_m)


class Grid:
    """Covers the obstacles and ``places``."""

    def __init__(self, footprint: Footprint, obstacles: Array, places: Array) -> None:
        self._passing_m, self._ample_m = footprint.half_width_m + _PASSING_M, turning_m(footprint) + 0.12
        every, border_m = np.concatenate([obstacles, places]) / _CELL_M, max(_BORDER_M, self._ample_m + 0.5)
        low = complex(math.floor(every.real.min()), math.floor(every.imag.min())) - (1 + 1j) * (border_m // _CELL_M)
        rows, self._columns = (int(at.max() + border_m / _CELL_M) for at in ((every - low).real, (every - low).imag))
        self._corner = low * _CELL_M
        self._centres = (self._corner + _CELL_M * (np.arange(rows)[:, None] + 1j * np.arange(self._columns))).ravel()
        span = np.arange(-math.ceil(self._ample_m / _CELL_M), math.ceil(self._ample_m / _CELL_M) + 1)
        disc = (span[:, None] + 1j * span).ravel()
        near = self._cell_of(obstacles)[:, None] + self._offsets(disc[abs(disc) * _CELL_M < self._ample_m])
        self._room_m = np.full(len(self._centres), self._ample_m)
        np.minimum.at(self._room_m, near.ravel(), abs(self._centres[near] - obstacles[:, None]).ravel())
        edge = self._room_m.reshape(rows, -1)
        edge[:2] = edge[-2:] = edge[:, :2] = edge[:, -2:] = 0

    def _offsets(self, steps: Array) -> Array:
        return np.asarray(steps.real * self._columns + steps.imag).astype(int)

    def _cell_of(self, points: Array) -> Array:
        return self._offsets(np.round((points - self._corner) / _CELL_M))

    def room_m(self, points: Array) -> Array:
        """To the nearest obstacle, up to a little more than it takes to turn."""
        return np.asarray(self._room_m[self._cell_of(points)])

    def route(self, start: complex, goals: Array, extras_m: Array) -> Generator[None, None, Route | None]:
        """To the goal whose way and extra cost least. A long search yields, so that no control period is held up.

        It is A*, but each round expands all the cells within a band of the best, which suits NumPy.
        """
        tightness = (self._ample_m - self._room_m) / (self._ample_m - self._passing_m)
        tolls = np.where(tightness <= 1, 1 + _CRAMPED * tightness**2, np.inf)
        first, ends = self._cell_of(np.array([start])), self._cell_of(goals)
        may_squeeze = (abs(self._centres - start) < _ESCAPE_M) & (self._room_m > 0.7 * self._room_m[first])
        tolls[may_squeeze & (tightness > 1)] = _SQUEEZED
        ahead_m = np.maximum(abs(self._centres - goals.mean()) - abs(goals - goals.mean()).max() - _CELL_M, 0)
        costs_m, previous = np.full(len(tolls), np.inf), np.full(len(tolls), -1)
        offsets, lengths_m = self._offsets(_STEPS), _CELL_M * abs(_STEPS)
        costs_m[first], waiting, rounds = 0, first, 0
        while len(waiting):
            hopes_m = costs_m[waiting] + ahead_m[waiting]
            if (least_m := hopes_m.min()) >= (costs_m[ends] + extras_m).min():
                break
            is_next = hopes_m < least_m + _BAND_M
            tails = np.unique(waiting[is_next])
            heads = tails[:, None] + offsets
            offers_m = costs_m[tails, None] + lengths_m * tolls[heads]
            rows, columns = np.nonzero(offers_m < costs_m[heads] - 1e-9)
            heads, offers_m = heads[rows, columns], offers_m[rows, columns]
            np.minimum.at(costs_m, heads, offers_m)
            won = offers_m == costs_m[heads]
            previous[heads[won]] = tails[rows[won]]
            waiting = np.concatenate([waiting[~is_next], heads[won]])
            if (rounds := rounds + 1) % _ROUNDS_A_PERIOD == 0:
                yield
        goal = int((costs_m[ends] + extras_m).argmin())
        if math.isinf(costs_m[ends[goal]]):
            return None
        cells = [ends[goal]]
        while previous[cells[-1]] >= 0:
            cells.append(previous[cells[-1]])
        return Route(np.array([start, *self._centres[cells[-2:0:-1]], goals[goal]]), goal)
