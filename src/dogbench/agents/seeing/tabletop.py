"""What the camera shows of a table: how high it is, and what stands on it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dogbench.agents.seeing.chart import Array
from dogbench.agents.seeing.table import Table
from dogbench.episode.readings import Frame
from dogbench.task.objects import SceneObject
from dogbench.task.sensor_poses import Pose, axes_of

_MAP_ERROR_M = 0.08
_ABOVE_M, _TALLER_M, _HIGHEST_M = 0.03, 0.06, 0.3
_COLUMN_M = 0.03
_MOST_THINGS = 10
_SAME_M = 0.11
_MEMORY = 0.7
_MOST_PIXELS = 160 * 120


class Cloud(NamedTuple):
    """The pixels that have a depth: where they are on the chart, their heights, and their colours (n, 3) if any."""

    time_s: float
    eye: complex
    pixel_rad: float
    points: Array
    heights_m: Array
    colours: Array | None


def cloud_of(frame: Frame, pose: Pose, nearest_m: float) -> Cloud:
    assert frame.depth_m is not None
    (fx, fy, cx, cy), skip = frame.intrinsics, math.ceil(math.sqrt(frame.depth_m.size / _MOST_PIXELS))
    thinned_m = frame.depth_m[::skip, ::skip]
    rows, columns = np.nonzero((thinned_m > nearest_m) & (thinned_m < np.inf))
    depth_m, rows, columns = thinned_m[rows, columns], skip * rows, skip * columns
    x, y, z = axes_of(pose[3:]) @ np.array([(columns - cx) / fx * depth_m, (rows - cy) / fy * depth_m, depth_m])
    eye, is_aligned = complex(*pose[:2]), frame.color is not None and frame.color.shape[:2] == frame.depth_m.shape
    colours = frame.color[rows, columns] if is_aligned and frame.color is not None else None
    return Cloud(frame.time_s, eye, skip / fx, eye + x + 1j * y, pose[2] + z, colours)


@dataclass(eq=False)
class Thing:
    """``face`` is the mean of its visible surface, seen along the unit ``view``. Sizes are good to ``blur_m``."""

    face: complex
    view: complex
    width_m: float
    height_m: float
    blur_m: float
    colour: Array | None
    time_s: float

    def centre(self, bottle: SceneObject) -> complex:
        """If it is that bottle: on average, a circle's near side is π/4 of its radius in front of its centre."""
        return self.face + self.view * math.pi / 8 * bottle.size_m[0]

    def has_size_of(self, bottle: SceneObject) -> bool:
        width_m, _, height_m = bottle.size_m
        return -0.04 - self.blur_m < self.height_m - height_m < 0.04 and self.width_m < width_m + 0.04

    def unlikeness(self, bottle: SceneObject) -> float:
        width_m, _, height_m = bottle.size_m
        size = math.hypot(self.height_m + self.blur_m / 2 - height_m, self.width_m + self.blur_m - width_m)
        if self.colour is None or bottle.colour is None:
            return size
        # Shares of red, green and blue do not depend on the light.
        seen, told = ((np.array(colour) + 1e-3) / (sum(colour) + 3e-3) for colour in (self.colour, bottle.colour))
        return size + float(abs(seen - told).sum())


class Tabletop:
    def __init__(self, table: Table, bottles: Sequence[SceneObject]) -> None:
        self.table, self.things = table, list[Thing]()
        self.delivered: list[complex] = []
        # Points of what is taller than any bottle, such as a wall at the table's back.
        self.tall: Array = np.empty(0, complex)
        self.measured_s = -math.inf
        self._tallest_m = max(bottle.size_m[2] for bottle in bottles) + _TALLER_M
        self._widest_m, self._weight = max(bottle.size_m[0] for bottle in bottles), 0.0

    def look(self, cloud: Cloud) -> None:
        table = self.table
        rise_m = cloud.heights_m - table.rough.top_m
        near = np.flatnonzero((rise_m > -_MAP_ERROR_M) & (rise_m < self._tallest_m + _HIGHEST_M))
        outside_m = table.outside_m(cloud.points[near])
        top = near[(outside_m < -0.05) & (rise_m[near] < _MAP_ERROR_M)]
        if len(top) < 6:
            return
        top_m = float(np.median(cloud.heights_m[top]))
        weight = len(top) / float(abs(cloud.points[top] - cloud.eye).mean()) ** 2
        self._weight = _MEMORY * self._weight + weight
        table.top_m += (top_m - table.top_m) * weight / self._weight
        self.measured_s = cloud.time_s
        above = near[(outside_m < 0.04) & (cloud.heights_m[near] > top_m + _ABOVE_M)]
        is_tall = cloud.heights_m[above] > top_m + self._tallest_m
        self.tall, low = np.unique(np.round(cloud.points[above[is_tall]] / _COLUMN_M)) * _COLUMN_M, above[~is_tall]
        low = low[(abs(cloud.points[low, None] - self.tall) > 1.5 * _COLUMN_M).all(1)]
        for thing in _things(cloud, low, top_m, self._widest_m):
            self._note(thing)

    def _note(self, new: Thing) -> None:
        for old in self.things:
            if old.time_s < new.time_s and abs(old.face - new.face) < _SAME_M + new.blur_m:
                if new.blur_m < 1.5 * old.blur_m:
                    if abs(old.view - new.view) < 0.05 and abs(old.face - new.face) < 0.03:
                        new.face = (new.face + old.face) / 2
                    vars(old).update(vars(new))
                old.time_s = new.time_s
                return
        self.things.append(new)


def _things(cloud: Cloud, pixels: Array, top_m: float, widest_m: float) -> Iterator[Thing]:
    """Nearest first, each of the pixels within a bottle's width of the nearest that is left."""
    for _ in range(_MOST_THINGS):
        if len(pixels) < 3:
            return
        points = cloud.points[pixels]
        nearest = points[abs(points - cloud.eye).argmin()]
        blur_m = abs(nearest - cloud.eye) * cloud.pixel_rad
        is_part = abs(points - nearest) < widest_m + blur_m
        part, pixels = pixels[is_part], pixels[~is_part]
        if len(part) >= 3:
            face = complex(points[is_part].mean())
            view = (face - cloud.eye) / abs(face - cloud.eye)
            width_m, height_m = np.ptp((points[is_part] / view).imag), cloud.heights_m[part].max() - top_m
            colour = None if cloud.colours is None else cloud.colours[part].mean(0) / 255
            yield Thing(face, view, float(width_m), float(height_m), blur_m, colour, cloud.time_s)
