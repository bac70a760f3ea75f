"""The scene of one seed: a plain one, with no range left in it, that the robot can do."""

import colorsys
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationError

from dogbench.errors import InputError
from dogbench.task.conditions import drawn
from dogbench.task.draws import offsets, stream
from dogbench.task.feasibility import check_feasible
from dogbench.task.files import FieldError, explain
from dogbench.task.floor import outline
from dogbench.task.frames import quat_of_yaw, wrap
from dogbench.task.generation import generated
from dogbench.task.objects import MAX_PATH_POINTS, SEATED_M, SceneObject
from dogbench.task.ranges import NO_VARIATION, Variation
from dogbench.task.robot import Robot
from dogbench.task.scene import Scene, StartPose
from dogbench.task.terrain import Terrain

_ATTEMPTS = 100
_TRIES = 40  # of one object within an attempt: a full room would hardly ever have all its first draws fit
# Saturation and value: a bottle is bright and furniture muted, whatever their hues.
_BRIGHT, _MUTED = ((0.7, 1.0), (0.7, 1.0)), ((0.05, 0.35), (0.35, 0.85))
Objects = dict[str, SceneObject]


def _start(scene: Scene, seed: int, attempt: int) -> StartPose:
    ranges, start = scene.variation, scene.robot_start_pose
    dx, dy, turn = offsets(seed, "start", attempt, 3)
    x, y, _ = start.position
    pose = StartPose(
        position=(x + dx * ranges.start_position_m, y + dy * ranges.start_position_m, 0.0),
        orientation=quat_of_yaw(start.yaw_rad + turn * ranges.start_yaw_rad),
    )
    if scene.bounds and not scene.bounds.contains(*pose.position[:2]):
        raise FieldError("robot_start_pose.position", "the start leaves the bounds")
    return pose


def _grounds(scene: Scene, seed: int, attempt: int) -> Objects:
    """One factor scales every height, so that ramps and stairs still meet their platforms."""
    ranges, changed = scene.variation, {}
    scale = 1 + offsets(seed, "ground height", attempt, 1)[0] * ranges.ground_height_share
    for name, ground in scene.objects.items():
        if ground.is_ground:
            ground = ground.placed(ground.place, ground.yaw, scale * ground.bottom_m).as_high(scale * ground.size_m[2])
            if ground.type == "rough" and ranges.rough_patterns:
                pattern = int(stream(seed, f"pattern of {name}", attempt).integers(2**31))
                ground = ground.model_copy(update={"pattern": pattern})
            changed[name] = ground
    return changed


def _moved(
    name: str, solids: Objects, ranges: Variation, terrain: Terrain, carrier: SceneObject | None, rng: Any
) -> SceneObject:
    """It stays on its level and runs into nothing, and a gap that was wide enough to turn in remains so."""
    solid = solids[name]
    x_m, y_m, yaw_rad, height_m = ranges.of(name, solid)
    beside = [
        outline(other)
        for key, other in solids.items()
        if key != name and min(other.top_m, solid.top_m) - max(other.bottom_m, solid.bottom_m) > SEATED_M
    ]
    gaps_m = shapely.distance(outline(solid), np.array(beside, dtype=object))
    least_m = np.where(gaps_m >= ranges.gap_m, max(ranges.gap_m, SEATED_M), SEATED_M).clip(max=gaps_m - 1e-9)
    level, rise_m = terrain.under(solid), rng.uniform(-1, 1) * height_m
    for dx, dy, turn in rng.uniform(-1, 1, (_TRIES, 3)).tolist():
        moved = solid.placed(
            solid.place + complex(dx * x_m, dy * y_m), wrap(solid.yaw + turn * yaw_rad), solid.bottom_m
        )
        if carrier:
            stands = carrier.covers(*moved.position[:2])
        else:
            stands = np.allclose(terrain.under(moved), level, atol=terrain.roughness_m + SEATED_M)
        if stands and (shapely.distance(outline(moved), np.array(beside, dtype=object)) >= least_m).all():
            ground_m = 0.0 if carrier else terrain.under(moved)[0] - level[0]
            return moved.placed(moved.place, moved.yaw, moved.bottom_m + ground_m).as_high(solid.size_m[2] + rise_m)
    raise FieldError(f"objects.{name}.position", "it has no room to move")


def _obstacles(scene: Scene, terrain: Terrain, seed: int, attempt: int) -> Objects:
    """From the bottom up, so that each takes along what stands on it."""
    written, before = scene.obstacles, Terrain(scene)
    solids = dict(written)
    if not terrain.is_flat:
        for name, solid in written.items():
            if solid.bottom_m > (level_m := before.under(solid)[0]) - SEATED_M:
                solids[name] = solid.placed(solid.place, solid.yaw, solid.bottom_m + terrain.under(solid)[0] - level_m)
    for name in sorted(solids, key=lambda name: written[name].bottom_m):
        carrier = scene.carrier_of(name)
        if carrier and solids[carrier] != written[carrier]:
            solids[name] = written[name].carried(written[carrier], solids[carrier])
        if any(scene.variation.of(name, solids[name])):
            rng = stream(seed, f"move of {name}", attempt)
            solids[name] = _moved(name, solids, scene.variation, terrain, solids[carrier] if carrier else None, rng)
    return solids


def _bottle(scene: Scene, name: str, tables: Objects, seed: int, attempt: int) -> SceneObject:
    ranges, bottle, on = scene.variation, scene.objects[name], str(scene.source_of(name))
    source, (x, y, _), (width_m, _, height_m) = scene.objects[on], bottle.position, bottle.size_m
    wider, taller = offsets(seed, f"size of {name}", attempt, 2)
    radius_m, height_m = width_m / 2 + wider * ranges.bottle_radius_m, height_m + taller * ranges.bottle_height_m
    dx, dy = (offset * ranges.bottle_position_m for offset in offsets(seed, name, attempt, 2))
    slide_m = offsets(seed, f"{name} along its edge", attempt, 1)[0] * ranges.bottle_along_edge_m
    along_x, along_y = source.along_nearest_edge(x, y)
    dx, dy = dx + slide_m * along_x, dy + slide_m * along_y
    if (dx or dy) and not source.covers(x + dx, y + dy, -radius_m):
        raise FieldError(f"objects.{name}.position", "the bottle leaves its table")
    seated = (x + dx, y + dy, source.top_m + height_m / 2)
    bottle = bottle.model_copy(update={"position": seated, "radius": radius_m, "height": height_m})
    return bottle if tables[on] == source else bottle.carried(source, tables[on])


def _walker(walker: SceneObject, ranges: Variation, terrain: Terrain, rng: Any) -> SceneObject:
    """One who sets out part of the way there or back has the rest of that way as a path, then the other way."""
    points = [walker.position[:2], *(walker.path or ())]
    share, faster = rng.random() * ranges.walker_start_share, rng.uniform(-1, 1) * ranges.walker_speed_m_s
    update: dict[str, Any] = {"speed_m_s": walker.walking_m_s + faster} if faster else {}
    place = walker.place
    if share:
        points, share = (points, 2 * share) if share < 0.5 else (points[::-1], 2 * share - 1)
        marks_m = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
        place = complex(np.interp(share * marks_m[-1], marks_m, [complex(*point) for point in points]))
        ahead = points[int(np.searchsorted(marks_m, share * marks_m[-1], side="right")) :]
        update["path"] = tuple([*ahead, *points[-2::-1]][:MAX_PATH_POINTS])
    bottom_m = walker.bottom_m if terrain.is_flat else terrain.height_m(place)
    return walker.placed(place, walker.yaw, bottom_m).model_copy(update=update)


def _painted(thing: SceneObject, shades: Any, rng: Any) -> SceneObject:
    colour = colorsys.hsv_to_rgb(rng.random(), *(rng.uniform(*ends) for ends in shades))
    return thing.model_copy(update={"colour": colour})


def _draw(scene: Scene, seed: int, attempt: int) -> Scene:
    if scene.generate:
        scene = generated(scene, scene.generate, seed, attempt)
    ranges, start = scene.variation, _start(scene, seed, attempt)
    objects = scene.objects | _grounds(scene, seed, attempt)
    terrain = Terrain(scene.model_copy(update={"objects": objects}))
    objects |= _obstacles(scene, terrain, seed, attempt)
    for name, thing in objects.items():
        if thing.type == "cylinder":
            thing = _bottle(scene, name, objects, seed, attempt)
            shades = _BRIGHT if ranges.bottle_colours else None
        else:
            shades = _MUTED if ranges.furniture_colours and thing.type in ("table", "box") else None
        if thing.path:
            thing = _walker(thing, ranges, terrain, stream(seed, f"walk of {name}", attempt))
        objects[name] = _painted(thing, shades, stream(seed, f"colour of {name}", attempt)) if shades else thing
    fixed = Variation.model_validate(NO_VARIATION)
    return scene.model_copy(update={"objects": objects, "robot_start_pose": start, "variation": fixed})


def vary(scene: Scene, robot: Robot, seed: int) -> Scene:
    """The scene of that seed. A draw that the robot could not do is drawn again."""
    for attempt in range(_ATTEMPTS):
        try:
            varied = _draw(scene, seed, attempt)
            Scene.model_validate(varied.model_dump())  # as it will be when its bag is read
            check_feasible(varied, robot)
        except FieldError as error:
            fault = str(error)
        except ValidationError as error:
            fault = explain(error)
        else:
            return varied.model_copy(update={"conditions": scene.conditions and drawn(scene.conditions, seed)})
    section, remedy = ("generate", "allow more room") if scene.generate else ("variation", "narrow the ranges")
    raise InputError(f"scene {scene.scene_id!r}: {section}: none of {_ATTEMPTS} draws can be done ({fault}); {remedy}")
