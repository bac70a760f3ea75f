"""What a tracked bottle tells of the tracker's frame, of its own markers and of the room.

Upright, the markers are at one height above whatever it stands on, so level surfaces give the vertical. Turned on the
spot, they circle its axis. Only lying down tells how far up that axis they are, and so where the floor is.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from dogbench.episode.episode import Floats
from dogbench.rig.survey.points import MisfitError, Reading
from dogbench.rig.survey.room import Residual, Room, corner_keys, rectangle
from dogbench.rig.survey.rotations import UP, degrees_apart, degrees_between, rotated, turn_onto, unit
from dogbench.rig.survey.steps import FLOOR, tables_of
from dogbench.task.frames import into_frame
from dogbench.task.objects import SceneObject
from dogbench.task.profile import Placement
from dogbench.task.scene import Scene

_UNLEVEL_M, _LOWEST_TABLE_M = 0.008, 0.05
_LEANING_DEG, _SLOPING_DEG, _LEAST_TURN_DEG = 5.0, 15.0, 60.0
_MARKERS_OUTSIDE_M = 0.1

Readings = Mapping[str, Reading]


def _positions(readings: Readings, keys: Sequence[str]) -> Floats:
    return np.array([readings[key].position_m for key in keys])


def vertical(readings: Readings, scene: Scene) -> tuple[Floats, list[Residual]]:
    """Up, in the tracker's frame: the normal that the floor and all the tables' tops share best."""
    surfaces = {"the floor": list(FLOOR)} | {name: corner_keys(name) for name in tables_of(scene)}
    points = {name: _positions(readings, keys) for name, keys in surfaces.items()}
    spreads = {name: found - found.mean(axis=0) for name, found in points.items()}
    up = np.linalg.svd(np.concatenate(list(spreads.values())))[2][-1]
    rises = {name: points[name].mean(axis=0) - points["the floor"].mean(axis=0) for name in tables_of(scene)}
    up *= math.copysign(1, sum(rises.values()) @ up)
    worst_m = {name: float(np.abs(spread @ up).max()) for name, spread in spreads.items()}
    name = max(worst_m, key=worst_m.__getitem__)
    if worst_m[name] > _UNLEVEL_M:
        heights = ", ".join(f"{1000 * height:+.0f}" for height in spreads[name] @ up)
        raise MisfitError(f"{name} is not level: its points are {heights} mm from their mean", *surfaces[name])
    for name, rise in rises.items():
        if rise @ up < _LOWEST_TABLE_M:
            raise MisfitError(f"{name} is not above the floor", *surfaces[name], *FLOOR)
    return up, [Residual(f"{name} is level", 1000 * off_m, 1000 * _UNLEVEL_M) for name, off_m in worst_m.items()]


def _axis(readings: Readings, keys: Sequence[str], up: Floats, name: str) -> tuple[Floats, Residual]:
    """The bottle's own, in its markers' frame."""
    axes = np.array([into_frame(readings[key].quat_xyzw, up.tolist()) for key in keys])
    typical = np.median(axes, axis=0)
    leans = {key: degrees_between(axis, typical) for key, axis in zip(keys, axes, strict=True)}
    if leaning := [key for key, lean in leans.items() if lean > _LEANING_DEG]:
        cause = f"{name} leans by {max(leans.values()):.0f}°: it was not upright, or the tracker mistook its markers"
        raise MisfitError(cause, *leaning)
    return unit(axes.mean(axis=0)), Residual(f"{name} stood upright", max(leans.values()), _LEANING_DEG, "°")


def marker(
    readings: Readings, keys: Sequence[str], also_upright: Sequence[str], up: Floats, name: str, bottle: SceneObject
) -> tuple[Placement, Residual]:
    """The bottle's centre and axis in its markers' frame. ``keys`` are upright, turned and lying."""
    upright, turned, lying = (readings[key] for key in keys)
    axis, residual = _axis(readings, list(dict.fromkeys([*keys[:2], *also_upright])), up, name)
    if (turn_deg := degrees_apart(upright.quat_xyzw, turned.quat_xyzw)) < _LEAST_TURN_DEG:
        cause = f"{name} was seen to turn by {turn_deg:.0f}°, not {_LEAST_TURN_DEG:g}° or more"
        raise MisfitError(f"{cause}; the tracker must give its orientation", keys[1])
    if (slope_deg := abs(90 - degrees_between(rotated(lying.quat_xyzw, axis), up))) > _SLOPING_DEG:
        raise MisfitError(f"{name} was not on its side, but {slope_deg:.0f}° from it", keys[2])
    orientation, (width_m, _, height_m) = turn_onto(UP, axis), bottle.size_m
    # Linear in the centre: it is the same point before and after the turn, and lower by a known height when lying.
    before, after, down = (rotated(found.quat_xyzw, np.eye(3)) for found in (upright, turned, lying))
    across = np.array([rotated(orientation, direction) for direction in np.eye(3)[:2]]).T
    moved = np.subtract(turned.position_m, upright.position_m)
    aside = across @ np.linalg.lstsq((before - after) @ across, moved, rcond=None)[0]
    sunk_m = up @ (np.subtract(upright.position_m, lying.position_m) + (before - down) @ aside)
    along_m = ((height_m - width_m) / 2 - sunk_m) / (up @ (before - down) @ axis)
    if (aside_m := float(np.linalg.norm(aside))) > width_m / 2 + _MARKERS_OUTSIDE_M:
        raise MisfitError(f"the markers would be {aside_m:.2f} m beside {name}: it was turned elsewhere", *keys[:2])
    if abs(along_m) > height_m / 2 + _MARKERS_OUTSIDE_M:
        cause = f"the markers would be {abs(along_m):.2f} m from the middle of {name}: it lay at another height"
        raise MisfitError(cause, keys[2])
    x, y, z = (aside + along_m * axis).tolist()
    return Placement(position=(x, y, z), orientation=orientation), residual


def room_of(readings: Readings, scene: Scene, up: Floats, mount: Placement) -> tuple[Room, float, list[Residual]]:
    """In the tracker's frame turned upright by the shortest way, with the floor's height in that."""
    (width_m, _, height_m), level = scene.bottles[0].size_m, turn_onto(up, UP)

    def feet(keys: Sequence[str]) -> tuple[list[complex], float]:
        centres = _positions(readings, keys) + [rotated(readings[key].quat_xyzw, mount.position) for key in keys]
        x, y, z = rotated(level, centres.T)
        return (x + 1j * y).tolist(), float(z.mean()) - height_m / 2

    marks, floor_m = feet(FLOOR)
    tables, residuals = {}, []
    for name in tables_of(scene):
        corners, top_m = feet(corner_keys(name))
        tables[name], residual = rectangle(name, corners, width_m / 2, top_m - floor_m)
        residuals.append(residual)
    return Room(tables, dict(zip(FLOOR, marks, strict=True))), floor_m, residuals
