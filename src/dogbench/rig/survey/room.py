"""The room from above, however it was measured, and where that puts it in the scene. Points are complex, x + iy."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import shapely

from dogbench.rig.survey.points import MisfitError
from dogbench.rig.survey.steps import AHEAD, CORNERS, FAR_BOUND, NEAR_BOUND, START, corner, inward_quarters, tables_of
from dogbench.task.scene import Scene

_OUT_OF_SQUARE_M, _TAPE_SLIP_M = 0.01, 0.03
_LEAST_SIDE_M, _LEAST_HEADING_M, _OVERLAP_M = 0.05, 0.5, 0.02
_MIXED_UP_M = 0.3
# The corners in their order, in halves of a table's length and depth.
_SIGNS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])


@dataclass(frozen=True)
class Residual:
    """How far the points are from agreeing, and how far they may be."""

    what: str
    value: float
    limit: float
    unit: str = "mm"


@dataclass(frozen=True)
class Table:
    """``along`` is the unit vector from its front left corner to its front right."""

    centre: complex
    along: complex
    length_m: float
    depth_m: float
    height_m: float

    @property
    def corners(self) -> list[complex]:
        own = _SIGNS.real * self.length_m / 2 + 1j * _SIGNS.imag * self.depth_m / 2
        return list((self.centre + self.along * own).tolist())

    @property
    def outline(self) -> shapely.Polygon:
        return shapely.Polygon([(point.real, point.imag) for point in self.corners])


@dataclass(frozen=True)
class Room:
    """``marks`` has the four places on the floor."""

    tables: Mapping[str, Table]
    marks: Mapping[str, complex]

    @property
    def heading_rad(self) -> float:
        return cmath.phase(self.marks[AHEAD] - self.marks[START])

    @property
    def bounds(self) -> tuple[list[float], list[float]]:
        near, far = self.marks[NEAR_BOUND], self.marks[FAR_BOUND]
        return sorted([near.real, far.real]), sorted([near.imag, far.imag])

    def moved(self, turn: complex, shift: complex) -> "Room":
        tables = {
            name: replace(table, centre=table.centre * turn + shift, along=table.along * turn)
            for name, table in self.tables.items()
        }
        return Room(tables, {key: mark * turn + shift for key, mark in self.marks.items()})


def corner_keys(table: str) -> list[str]:
    return [corner(table, which) for which in CORNERS]


def rectangle(name: str, points: Sequence[complex], inset_m: float, height_m: float) -> tuple[Table, Residual]:
    """The nearest to four points that lie that far inside its corners. Left and right may have been swapped."""
    centre, inward = sum(points) / 4, points[2] + points[3] - points[0] - points[1]
    front, back = (sorted(pair, key=lambda p: (inward * p.conjugate()).imag) for pair in (points[:2], points[2:]))
    around = np.array([*front, *back[::-1]]) - centre
    # Each is half a side's length times ``along``, but for the errors; least squares weighs them by their squares.
    half_length, half_depth = (around * _SIGNS.real).mean(), (around * _SIGNS.imag).mean() / 1j
    along = cmath.rect(1, cmath.phase(half_length**2 + half_depth**2) / 2)
    along *= math.copysign(1, (half_length / along).real)
    inner = Table(centre, along, 2 * (half_length / along).real, 2 * (half_depth / along).real, height_m)
    off_m = float(np.abs(np.array(inner.corners) - centre - around).max())
    if off_m > _OUT_OF_SQUARE_M or min(inner.length_m, inner.depth_m) < _LEAST_SIDE_M:
        sides = ", ".join(f"{side + 2 * inset_m:.3f}" for side in np.abs(np.roll(around, -1) - around))
        cause = f"the corners of {name} are not a rectangle: its front, right, back and left are {sides} m"
        raise MisfitError(f"{cause}, and a corner is {1000 * off_m:.0f} mm out", *corner_keys(name))
    table = replace(inner, length_m=inner.length_m + 2 * inset_m, depth_m=inner.depth_m + 2 * inset_m)
    return table, Residual(f"{name} is a rectangle", 1000 * off_m, 1000 * _OUT_OF_SQUARE_M)


def taped(figures: Mapping[str, Sequence[float]], scene: Scene) -> tuple[Room, list[Residual]]:
    tables, residuals = {}, []
    for number, name in enumerate(tables_of(scene)):
        (length_m, depth_m, height_m), keys = figures[name], corner_keys(name)[:2]
        left, right = (complex(*figures[key]) for key in keys) if number else (0j, complex(length_m))
        if (slip_m := abs(abs(right - left) - length_m)) > _TAPE_SLIP_M:
            cause = f"the front corners of {name} are {abs(right - left):.3f} m apart, and its length is {length_m:g} m"
            raise MisfitError(cause, name, *keys)
        along = (right - left) / abs(right - left)
        tables[name] = Table((left + right) / 2 + 1j * along * depth_m / 2, along, length_m, depth_m, height_m)
        residuals += [Residual(f"{name} fits between its corners", 1000 * slip_m, 1000 * _TAPE_SLIP_M)] * bool(number)
    return Room(tables, {key: complex(*figures[key]) for key in (START, AHEAD, NEAR_BOUND, FAR_BOUND)}), residuals


def _unlikeness_m(found: Sequence[complex], planned: Sequence[complex]) -> float:
    """The rms distance that is left after the best turn and shift."""
    ours, theirs = (np.array(points) - np.mean(points) for points in (found, planned))
    return float(np.sqrt(np.mean(np.abs(ours * cmath.rect(1, cmath.phase(np.vdot(ours, theirs))) - theirs) ** 2)))


def _check_tables(room: Room, scene: Scene) -> None:
    start, names = room.marks[START], list(room.tables)
    for name, table in room.tables.items():
        if ((start - table.centre) / table.along).imag > -table.depth_m / 2:
            cause = f"the start mark is not in front of {name}, whose front must be the side that faces it"
            raise MisfitError(cause, name, *corner_keys(name), START)
    places = (scene.robot_start_pose.position, *(scene.objects[name].position for name in names))
    planned = [complex(x, y) for x, y, _ in places]
    as_taken_m = _unlikeness_m([start, *(table.centre for table in room.tables.values())], planned)
    for one, other in combinations(names, 2):
        keys = (one, other, *corner_keys(one), *corner_keys(other))
        if room.tables[one].outline.buffer(-_OVERLAP_M).intersects(room.tables[other].outline):
            raise MisfitError(f"{one} and {other} overlap; was one table taken twice?", *keys)
        swapped = [room.tables[{one: other, other: one}.get(name, name)].centre for name in names]
        if as_taken_m > max(_MIXED_UP_M, 2 * _unlikeness_m([start, *swapped], planned)):
            cause = f"{one} and {other} seem mixed up: from the start mark, each stands where the scene has the other"
            raise MisfitError(f"{cause}; if that is meant, swap them in a copy of the scene", *keys)


def _check_floor(room: Room, scene: Scene, reach_m: float) -> None:
    start, (xs, ys) = room.marks[START], room.bounds
    if (apart_m := abs(room.marks[AHEAD] - start)) < _LEAST_HEADING_M:
        cause = f"the heading mark is {apart_m:.2f} m from the start mark, and must be {_LEAST_HEADING_M:g} m or more"
        raise MisfitError(cause, AHEAD, START)
    if not (xs[0] < start.real < xs[1] and ys[0] < start.imag < ys[1]):
        raise MisfitError("the start mark is outside the bounds", NEAR_BOUND, FAR_BOUND, START)
    area = shapely.box(xs[0], ys[0], xs[1], ys[1])
    for delivery in scene.deliveries:
        for name in (str(scene.source_of(delivery.bottle)), delivery.destination):
            if area.distance(room.tables[name].outline) > reach_m:
                raise MisfitError(f"the arm cannot reach {name} from within the bounds", NEAR_BOUND, FAR_BOUND)


def into_scene(room: Room, scene: Scene, reach_m: float) -> tuple[complex, complex]:
    """The turn and shift that leave the source table's centre and direction as the scene has them."""
    name = tables_of(scene)[0]
    planned, found = scene.objects[name], room.tables[name]
    turn = cmath.rect(1, planned.yaw + (inward_quarters(planned, scene) - 1) * math.pi / 2) / found.along
    shift = complex(*planned.position[:2]) - found.centre * turn
    _check_tables(room, scene)
    _check_floor(room.moved(turn, shift), scene, reach_m)
    return turn, shift
