"""The colour of points on bodies: their own, their texture, the light and the shadows."""

import math

import numpy as np

from dogbench.sim.optics.bodies import CYLINDER, SPHERE, Array, Bodies, Role, entries
from dogbench.task.conditions import Conditions
from dogbench.task.draws import stream

SKY = (0.80, 0.87, 0.95)
PLAIN = (0.5, 0.5, 0.5)
LIFT_M = 2e-3  # a ray that leaves a surface starts this far off it, so that it does not hit it again
_SUN_ELEVATION_RAD = 0.95
_AMBIENT, _FROM_ABOVE, _SUN = 0.58, 0.10, 0.38
_PATTERN_M = (0.08, 0.5)


def normals(bodies: Bodies, rows: Array, points_m: Array) -> Array:
    """(3, n), at points (3, n) on those bodies."""
    to_unit = bodies.to_unit().transpose(1, 2, 0).astype(np.float32).take(rows, 2)
    own = (to_unit * (points_m - bodies.centres_m.T.astype(np.float32).take(rows, 1))).sum(1)
    kinds, nearness = bodies.kinds.take(rows), abs(own)
    nearness[:2] = np.where(kinds == CYLINDER, np.sqrt(own[0] * own[0] + own[1] * own[1]), nearness[:2])
    own *= (nearness == nearness.max(0)) | (kinds == SPHERE)
    outward = (to_unit * own[:, None]).sum(0)
    return np.asarray(outward / np.sqrt((outward * outward).sum(0) + np.float32(1e-20)))


def _in_shadow(bodies: Bodies, points_m: Array, sun: Array) -> Array:
    """Seen from the sun, a body can only hide the points within its own outline."""
    across = np.cross(sun, (0.0, 0.0, 1.0)) / math.hypot(*sun[:2])
    axes = np.array([across, np.cross(sun, across), sun]).T
    seen = axes.T.astype(np.float32) @ points_m
    order = np.argsort(seen[0])
    seen, corners, to_unit = seen.take(order, 1), bodies.corners_m(np.zeros(3), axes), bodies.to_unit()
    lows, highs = corners.min(2).astype(np.float32), corners.max(2).astype(np.float32)
    firsts, pasts = np.searchsorted(seen[0], [lows[:, 0], highs[:, 0]])
    dark = np.zeros(len(order), bool)
    for row in np.flatnonzero((pasts > firsts) & (bodies.roles != Role.FLOOR)):
        _, y, z = seen[:, firsts[row] : pasts[row]]
        under = order[firsts[row] : pasts[row]][(y > lows[row, 1]) & (y < highs[row, 1]) & (z < highs[row, 2])]
        if len(under):
            origins = to_unit[row] @ (points_m.take(under, 1) - bodies.centres_m[row, :, None])
            dark[under] |= entries(bodies.kinds[row], origins, to_unit[row] @ sun[:, None]) < np.inf
    return dark


class Paint:
    def __init__(self, bodies: Bodies, conditions: Conditions, seed: int) -> None:
        self._conditions = conditions
        level, heading = math.cos(_SUN_ELEVATION_RAD), conditions.light_direction_rad
        self._sun = np.array([level * math.cos(heading), level * math.sin(heading), math.sin(_SUN_ELEVATION_RAD)])
        self.backdrop = np.array(PLAIN if conditions.background == "plain" else SKY, np.float32)[:, None]
        if conditions.textures:
            draws = stream(seed, "textures").random((len(bodies.roles), 11)).T.astype(np.float32)
            is_patterned = np.isin(bodies.roles, (Role.FLOOR, Role.GROUND, Role.FURNITURE, Role.TABLE))
            self._inks = np.where(is_patterned, 0.4 * bodies.colours.T + 0.6 * draws[:3], bodies.colours.T)
            waves = (draws[3:9] - 0.5).reshape(2, 3, -1)
            self._waves = waves / np.linalg.norm(waves, axis=1, keepdims=True) / np.interp(draws[9], (0, 1), _PATTERN_M)
            self._waves[1] *= draws[10] < 0.5  # one wave makes stripes, and two make checks

    def colours(self, bodies: Bodies, rows: Array, points_m: Array) -> Array:
        """(3, n), about 0 to 1 in full light. A row below zero is the backdrop."""
        conditions, outward = self._conditions, normals(bodies, rows, points_m)
        colours = bodies.colours.T.take(rows, 1)
        if conditions.textures:
            bands = np.floor((self._waves.take(rows, 2) * points_m).sum(1)).sum(0)
            colours = np.where(bands.astype(int) & 1, self._inks.take(rows, 1), colours)
        sunlit = np.maximum(self._sun.astype(np.float32) @ outward, 0)
        if conditions.shadows:
            sunlit[_in_shadow(bodies, points_m + LIFT_M * outward, self._sun)] = 0
        colours *= _AMBIENT + _FROM_ABOVE * outward[2] + _SUN * sunlit
        is_backdrop = rows < 0
        if conditions.background == "plain":
            is_backdrop |= bodies.roles.take(rows) < Role.TABLE
        return np.asarray(np.where(is_backdrop, self.backdrop, colours) * conditions.light)
