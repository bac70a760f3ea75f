"""The ground that can be walked on: its height, its blocks, and the edges that are too high to step over."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from dogbench.task.draws import stream
from dogbench.task.frames import Quaternion, Vector, product, quat_of_yaw
from dogbench.task.objects import SEATED_M, SceneObject
from dogbench.task.scene import Scene

_SAMPLE_M, _ACROSS_M = 0.05, 0.02


@dataclass(frozen=True)
class Block:
    centre_m: Vector
    size_m: Vector
    quat_xyzw: Quaternion


class _Patch:
    """One ground object: a grid of level tiles, or a slope. Points are x + iy from its corner, in its own axes."""

    def __init__(self, ground: SceneObject) -> None:
        self.ground, self.bottom_m = ground, ground.bottom_m
        self.length_m, self.width_m, self.rise_m = ground.size_m
        self.turn = cmath.rect(1, ground.yaw)
        self.corner = complex(*ground.position[:2]) - complex(self.length_m, self.width_m) / 2 * self.turn
        self.is_slope, steps = ground.type == "ramp", ground.steps or 1
        if ground.type == "rough":
            self.tiles = self.rise_m * stream(ground.pattern or 0, "tiles").uniform(0.05, 1, ground.tiles)
        else:
            self.tiles = self.rise_m * np.arange(1, steps + 1)[:, None] / steps
        self.rows: list[list[float]] = self.tiles.tolist()

    def height_m(self, point: complex) -> float:
        own = (point - self.corner) / self.turn
        along, across = own.real / self.length_m, own.imag / self.width_m
        if not (0 <= along < 1 and 0 <= across < 1):
            return 0.0
        row = self.rows[int(along * len(self.rows))]
        return self.bottom_m + (along * self.rise_m if self.is_slope else row[int(across * len(row))])

    def heights_m(self, points: Any) -> Any:
        own = (points - self.corner) / self.turn
        along, across = own.real / self.length_m, own.imag / self.width_m
        inside = (along >= 0) & (along < 1) & (across >= 0) & (across < 1)
        cell = tuple(
            (np.where(inside, at, 0) * n).astype(int) for at, n in zip((along, across), self.tiles.shape, strict=True)
        )
        return np.where(inside, self.bottom_m + (along * self.rise_m if self.is_slope else self.tiles[cell]), 0.0)

    def blocks(self) -> Iterator[Block]:
        quat = quat_of_yaw(self.ground.yaw)
        if self.is_slope:  # a tilted block, thick enough to reach the floor, whose far end leans over what follows
            pitch, depth_m = math.atan2(self.rise_m, self.length_m), self.rise_m
            at = self.corner + complex(self.length_m + depth_m * math.sin(pitch), self.width_m) / 2 * self.turn
            centre = (at.real, at.imag, self.bottom_m + (self.rise_m - depth_m * math.cos(pitch)) / 2)
            tilt = (0.0, -math.sin(pitch / 2), 0.0, math.cos(pitch / 2))
            yield Block(centre, (math.hypot(self.length_m, self.rise_m), self.width_m, depth_m), product(quat, tilt))
            return
        length_m, width_m = self.length_m / self.tiles.shape[0], self.width_m / self.tiles.shape[1]
        for (row, column), height_m in np.ndenumerate(self.tiles):
            at = self.corner + complex((row + 0.5) * length_m, (column + 0.5) * width_m) * self.turn
            yield Block((at.real, at.imag, self.bottom_m + height_m / 2), (length_m, width_m, float(height_m)), quat)

    def sides(self) -> Iterator[tuple[complex, complex]]:
        corners = (0, self.length_m, complex(self.length_m, self.width_m), 1j * self.width_m, 0)
        placed = [self.corner + corner * self.turn for corner in corners]
        return pairwise(placed)


class Terrain:
    """Where ground objects overlap, the highest counts. Elsewhere the floor is at zero."""

    def __init__(self, scene: Scene) -> None:
        self._patches = [_Patch(ground) for ground in scene.grounds]
        self.is_flat = not self._patches
        self.roughness_m = max((patch.rise_m for patch in self._patches if patch.ground.type == "rough"), default=0.0)

    def height_m(self, point: complex) -> float:
        """At x + iy."""
        return max([0.0, *(patch.height_m(point) for patch in self._patches)])

    def heights_m(self, x: Any, y: Any) -> Any:
        points = np.asarray(x) + 1j * np.asarray(y)
        return np.maximum.reduce([np.zeros(points.shape), *(patch.heights_m(points) for patch in self._patches)])

    def under(self, solid: SceneObject) -> tuple[float, float]:
        """The lowest and the highest ground within its outline."""
        if self.is_flat:
            return 0.0, 0.0
        # A hair inside, so that a thing may stand flush with an edge.
        along, across = (np.linspace(-0.5, 0.5, 7) * max(side - SEATED_M, 0) for side in solid.size_m[:2])
        points = solid.place + (along[:, None] + 1j * across) * cmath.rect(0.5**0.5 if solid.radius else 1, solid.yaw)
        heights = self.heights_m(points.real, points.imag)
        return float(heights.min()), float(heights.max())

    def blocks(self) -> list[tuple[SceneObject, Block]]:
        """The solids that a simulator or a camera builds it from."""
        return [(patch.ground, block) for patch in self._patches for block in patch.blocks()]

    def cliffs(self, highest_step_m: float) -> list[SceneObject]:
        """Thin walls along the outlines of ground objects, wherever the ground changes by more than that."""
        walls = []
        for start, end in (side for patch in self._patches for side in patch.sides()):
            count, way = min(2000, math.ceil(abs(end - start) / _SAMPLE_M)), (end - start) / abs(end - start)
            points = start + (end - start) * (np.arange(count) + 0.5) / count
            inner, outer = (
                self.heights_m(at.real, at.imag)
                for at in (points + 1j * way * side for side in (_ACROSS_M, -_ACROSS_M))
            )
            for is_cliff, run in groupby(range(count), (abs(inner - outer) > highest_step_m).__getitem__):
                if is_cliff and (samples := list(run)):
                    middle, top_m = points[samples].mean(), float(np.maximum(inner, outer)[samples].max())
                    size = (abs(end - start) * len(samples) / count, _ACROSS_M, top_m)
                    position = (middle.real, middle.imag, 0.0)
                    walls.append(SceneObject(type="box", position=position, yaw=cmath.phase(way), dimensions=size))
        return walls
