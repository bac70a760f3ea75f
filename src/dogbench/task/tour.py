"""The shortest tour through places from which the arm reaches each bottle and its destination."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from dogbench.task.floor import FloorPlan, Points, footprints, outline, straight, union
from dogbench.task.robot import Robot
from dogbench.task.scene import Scene
from dogbench.task.terrain import Terrain

_SPACING_M = 0.03


@dataclass(frozen=True)
class Stances:
    """Base positions (n, 2), each with the point (n, 2) that it faces and reaches."""

    positions: Points
    targets: Points


def stances(
    scene: Scene,
    robot: Robot,
    floor: FloorPlan,
    region: Any,
    foot_height_m: float,
    reach_m: float,
    *,
    also: Points | None = None,
    margin_m: float = 0.0,
) -> Stances:
    """Where the robot can stand to put its hand on ``region``, a point or polygon at ``foot_height_m``.

    A path from outside first has the region in reach at exactly ``reach_m``, so only that contour is sampled,
    along with those points of ``also`` that are in reach already.
    """
    if reach_m <= 0 or region.is_empty:
        return Stances(np.empty((0, 2)), np.empty((0, 2)))
    contour = region.buffer(reach_m, quad_segs=max(8, round(reach_m * 1.6 / _SPACING_M))).exterior
    positions = shapely.get_coordinates(shapely.segmentize(contour, max(_SPACING_M, contour.length / 1000)))
    if also is not None:
        positions = np.vstack([positions, also[shapely.distance(region, shapely.points(also)) < reach_m]])
    positions = positions[floor.is_free(positions)]
    arms = shapely.shortest_line(shapely.points(positions), region)
    targets = shapely.get_coordinates(arms)[1::2]
    facing = np.arctan2(*(targets - positions).T[::-1])
    fits = ~shapely.intersects(floor.solid, footprints(robot.footprint, positions, facing, margin_m))
    taller = [solid for solid in scene.obstacles.values() if solid.top_m > foot_height_m + 0.05]
    if taller:
        fits &= ~shapely.intersects(union(taller), arms)
    return Stances(positions[fits], targets[fits])


def _bounds(layers: Sequence[Points]) -> list[Points]:
    """For each point of each layer, the length of the best chain of straight lines through it."""
    steps = [straight(a, b) for a, b in pairwise(layers)]
    before, after = [np.zeros(len(layers[0]))], [np.zeros(len(layers[-1]))]
    for forwards, backwards in zip(steps, reversed(steps), strict=True):
        before.append((before[-1][:, None] + forwards).min(axis=0))
        after.append((backwards + after[-1]).min(axis=1))
    return [a + b for a, b in zip(before, reversed(after), strict=True)]


def _chain(floor: FloorPlan, layers: Sequence[Points]) -> tuple[float, list[int]]:
    walked_m, origins = np.zeros(len(layers[0])), []
    for a, b in pairwise(layers):
        walked_m, came_from = floor.onward(a, walked_m, b)
        origins.append(came_from)
    chosen = [int(walked_m.argmin())]
    for came_from in reversed(origins):
        chosen.append(int(came_from[chosen[-1]]))
    return float(walked_m.min()), chosen[::-1]


def shortest_tour(floor: FloorPlan, layers: Sequence[Points]) -> tuple[float, list[int]]:
    """The length of the shortest free path through one point of each layer, and those points' indices."""
    if not all(len(layer) for layer in layers):
        return np.inf, []
    # Straight lines bound each chain from below, so few points need the costly search round obstacles.
    bounds = _bounds(layers)
    guess = [layer[[bound.argmin()]] for layer, bound in zip(layers, bounds, strict=True)]
    ceiling, _ = _chain(floor, guess)
    kept = [np.flatnonzero(bound <= ceiling + 1e-9) for bound in bounds]
    length, chosen = _chain(floor, [layer[keep] for layer, keep in zip(layers, kept, strict=True)])
    return length, [int(keep[index]) for keep, index in zip(kept, chosen, strict=True)]


def _reaching(
    scene: Scene, robot: Robot, floor: FloorPlan, region: Any, foot_m: float, hand_m: float, also: Points
) -> Points:
    """Stances at the reach that the arm has from the ground under each."""
    terrain = Terrain(scene)
    if terrain.is_flat:
        return stances(scene, robot, floor, region, foot_m, robot.reach_at(hand_m), also=also).positions

    def reaches_m(x: Any, y: Any) -> Points:
        levels_m, index = np.unique(terrain.heights_m(x, y).round(2), return_inverse=True)
        return np.array([robot.reach_at(hand_m - level) for level in levels_m])[index.ravel()]

    x_min, y_min, x_max, y_max = region.buffer(robot.working_reach_m).bounds
    nearby = np.unique(reaches_m(*np.meshgrid(np.linspace(x_min, x_max, 25), np.linspace(y_min, y_max, 25))))[::-1]
    # A slope has a reach for every height, so only the longest of those that are nearly alike is tried.
    distinct = nearby[np.unique((nearby[0] - nearby) // _SPACING_M, return_index=True)[1]]
    found = []
    for reach_m in distinct.tolist():
        positions = stances(scene, robot, floor, region, foot_m, reach_m, also=also).positions
        found.append(positions[reaches_m(*positions.T) >= reach_m - _SPACING_M])
    return np.vstack(found)


def delivery_layers(scene: Scene, robot: Robot, floor: FloorPlan, start: Points, bottles: Points) -> list[Points]:
    """The start, then for each bottle (n, 2) the stances that reach it and those that reach its destination."""
    layers = [floor.nearest_free(start)[None]]
    for place, bottle, table in zip(bottles, scene.bottles, scene.destinations, strict=True):
        for region, height in ((shapely.Point(place), bottle.bottom_m), (outline(table), table.top_m)):
            layers.append(_reaching(scene, robot, floor, region, height, height + bottle.size_m[2] / 2, layers[-1]))
    return layers


def ideal_path_m(scene: Scene, robot: Robot, start: Points, bottles: Points, near_start_m: float = 0.0) -> float:
    """The least that a robot of this footprint and reach must walk; infinite if it cannot deliver."""
    barriers = [*scene.obstacles.values(), *Terrain(scene).cliffs(robot.highest_step_m)]
    floor = FloorPlan(barriers, robot.footprint.half_width_m)
    layers = delivery_layers(scene, robot, floor, start, bottles)
    if scene.success_conditions.robot_near_start:
        ring = shapely.get_coordinates(shapely.Point(start).buffer(near_start_m))
        home = np.vstack([ring, layers[-1][straight(layers[-1], start[None])[:, 0] < near_start_m]])
        layers.append(home[floor.is_free(home)])
    return shortest_tour(floor, layers)[0]
