"""A table of the rough map, moved to where the lidar finds its sides."""

import cmath
import math

import numpy as np
import shapely

from dogbench.agents.seeing.chart import Array, Sweep
from dogbench.task.objects import SceneObject

_SHIFTS_M = np.linspace(-0.36, 0.36, 19, dtype=np.float32)
_TURNS_RAD = np.linspace(-0.14, 0.14, 9)
_BEAMS = 48
_ON_M = 0.05
_PAST_END_M = (0.1, 0.4)
_TOO_LONG_M = 0.2
_MEMORY = 0.6
_SPACING_M = 0.06


def _straight_m(ends: Array) -> Array:
    """For each beam, the length of the straight stretch that it ends on; zero where two stretches meet."""
    line = shapely.linestrings(ends.real, ends.imag, np.arange(len(ends)))
    corners = shapely.get_coordinates(shapely.simplify(line, _ON_M, preserve_topology=False), include_z=True)[:, 2]
    at = corners.astype(int)
    lengths_m = np.append(np.repeat(abs(np.diff(ends[at])), np.diff(at)), 0)
    lengths_m[at] = 0
    return lengths_m


class Table:
    """Keeps a score for each pose near the rough one. ``own`` points are in the table's axes, from its middle."""

    def __init__(self, rough: SceneObject) -> None:
        self.rough, self.top_m = rough, rough.top_m
        self.centre, self.turn = complex(*rough.position[:2]), cmath.rect(1, rough.yaw)
        self.half = complex(*rough.size_m[:2]) / 2
        self._origin, self._turns = self.centre, np.exp(1j * (rough.yaw + _TURNS_RAD))
        self._shifts = self._turns[:, None, None] * (_SHIFTS_M[:, None] + 1j * _SHIFTS_M)
        self._scores = np.zeros(self._shifts.shape, np.float32)
        self._unlikely = (abs(self._shifts) / 0.22) ** 4 + (_TURNS_RAD[:, None, None] / 0.1) ** 2

    @property
    def solid(self) -> SceneObject:
        position = (self.centre.real, self.centre.imag, self.rough.position[2])
        size = (*self.rough.size_m[:2], self.height_m)
        return self.rough.model_copy(update={"position": position, "yaw": cmath.phase(self.turn), "dimensions": size})

    @property
    def height_m(self) -> float:
        """Over the ground that it stands on."""
        return self.top_m - self.rough.bottom_m

    def placed(self, own: Array) -> Array:
        return np.asarray(self.centre + own * self.turn)

    def outside_m(self, points: Array) -> Array:
        """How far each is outside the nearest side; below zero on the table."""
        own = (points - self.centre) / self.turn
        return np.asarray(np.maximum(abs(own.real) - self.half.real, abs(own.imag) - self.half.imag))

    def rim(self, inset_m: float = 0.0, spacing_m: float = _SPACING_M) -> tuple[Array, Array]:
        """Own points along the sides, moved in by that much, and the inward direction at each."""
        points, inward = [], []
        for outward in (1, 1j, -1, -1j):
            own = self.half / outward
            out_m, along_m = abs(own.real) - inset_m, abs(own.imag) - inset_m
            count = 1 + 2 * math.ceil(along_m / spacing_m)
            points.append((out_m + 1j * np.linspace(-along_m, along_m, count)) * outward)
            inward.append(np.full(count, -outward, complex))
        return np.concatenate(points), np.concatenate(inward)

    def fit(self, sweep: Sweep) -> None:
        """A beam that ends on a pose's side speaks for it, and one that passes through speaks against it."""
        to_table, beams = self._origin - sweep.origin, sweep.ends - sweep.origin
        radius_m = abs(self.half) + 0.5
        passing = to_table * beams.conj() / abs(beams)
        is_aimed = (abs(passing.imag) < radius_m) & (passing.real > -radius_m / 2)
        picked = np.flatnonzero(is_aimed & (abs(beams) > abs(to_table) - radius_m))
        if len(picked) < 4:
            return
        picked = picked[:: math.ceil(len(picked) / _BEAMS)]
        is_short = _straight_m(sweep.ends)[picked] < max(self.rough.size_m[:2]) + _TOO_LONG_M
        beams, may_be_side = beams[picked], is_short & sweep.hits[picked]
        ranges_m, own, middle = abs(beams).astype(np.float32), beams / self._turns[:, None], to_table / self._turns
        x, y = (_Axis(part(own), part(middle), part(np.array(self.half)), ranges_m) for part in (np.real, np.imag))
        enters_m = np.maximum(x.enters_m[:, :, None], y.enters_m[:, None])
        crosses = enters_m < np.minimum(x.leaves_m[:, :, None], y.leaves_m[:, None]) - np.float32(_ON_M / 2)
        through = np.einsum("...b->...", crosses & (enters_m < -2 * _ON_M), dtype=np.float32)
        # A side that goes on beyond the table's end is a wall.
        on_sides = [
            np.maximum(a.on @ (b.within * may_be_side - 4 * b.past).transpose(0, 2, 1), 0) for a, b in ((x, y), (y, x))
        ]
        self._scores = _MEMORY * self._scores + on_sides[0] + on_sides[1].transpose(0, 2, 1) - 2 * through
        belief = self._scores - self._unlikely
        weights = np.exp((belief - belief.max()) / 2)
        weights /= weights.sum()
        self.centre = self._origin + complex((weights * self._shifts).sum())
        self.turn = cmath.rect(1, self.rough.yaw + float(weights.sum((1, 2)) @ _TURNS_RAD))


class _Axis:
    """Along one axis of the table, (turns, shifts, beams) each. Lengths along a beam count from its end."""

    def __init__(self, ends_m: Array, middles_m: Array, half_m: Array, ranges_m: Array) -> None:
        ends_m, half = ends_m.astype(np.float32)[:, None], float(half_m)
        middles_m = (middles_m.astype(np.float32)[:, None] + _SHIFTS_M)[:, :, None]
        stretch = ranges_m / (ends_m + np.float32(1e-9))
        crossing_m, inside_m = middles_m * stretch - ranges_m, half * abs(stretch)
        self.enters_m, self.leaves_m = crossing_m - inside_m, crossing_m + inside_m
        outside_m = abs(ends_m - middles_m) - half
        is_facing = ((middles_m - ends_m) * middles_m > 0) & (abs(middles_m) > half)
        self.on = np.maximum(1 - (outside_m / _ON_M) ** 2, 0) * is_facing
        self.within = (outside_m < _ON_M / 2).astype(np.float32)
        self.past = ((outside_m > _PAST_END_M[0]) & (outside_m < _PAST_END_M[1])).astype(np.float32)
