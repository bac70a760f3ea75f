"""Whether a robot can do a scene. Conditions play no part, so that they never change what a seed draws."""

import math

import numpy as np
import shapely

from dogbench.task.files import FieldError
from dogbench.task.floor import FloorPlan, footprints, outline
from dogbench.task.objects import SEATED_M, SceneObject
from dogbench.task.robot import Robot
from dogbench.task.scene import Scene
from dogbench.task.terrain import Terrain
from dogbench.task.tour import delivery_layers

_STEEPEST_DEG = {"ramp": 25, "stairs": 35}
Barriers = list[tuple[str, SceneObject]]


def _check_grounds(scene: Scene, robot: Robot) -> None:
    for name, ground in scene.objects.items():
        if not ground.is_ground:
            continue
        field, (length, _, rise) = f"objects.{name}", ground.size_m
        slope_deg, step_m = math.degrees(math.atan2(rise, length)), rise / (ground.steps or 1)
        if ground.type in ("stairs", "rough") and step_m > robot.highest_step_m:
            limit = f"robot {robot.name!r} climbs at most {robot.highest_step_m:.3g} m"
            raise FieldError(f"{field}.dimensions", f"steps of {step_m:.3g} m are too high; {limit}")
        if slope_deg > (steepest := _STEEPEST_DEG.get(ground.type, 90)):
            shortest = f"at this height it must be {math.ceil(100 * rise / math.tan(math.radians(steepest))) / 100:g} m"
            raise FieldError(f"{field}.dimensions", f"{slope_deg:.1f}° is steeper than {steepest}°; {shortest} long")
        if ground.bottom_m > SEATED_M:
            lower = {key: found for key, found in scene.objects.items() if found.bottom_m < ground.bottom_m}
            under_m, _ = Terrain(scene.model_copy(update={"objects": lower})).under(ground)
            if ground.bottom_m > under_m + SEATED_M:
                raise FieldError(f"{field}.position", f"hangs in the air; z is its underside, so must be {under_m:g}")


def _check_footing(scene: Scene, robot: Robot, terrain: Terrain) -> None:
    """Boxes are exempt: a wall may run through a platform, and a shelf may hang."""
    for name, solid in scene.objects.items():
        if solid.type not in ("table", "person") or scene.carrier_of(name):
            continue
        lowest, highest = terrain.under(solid)
        field = f"objects.{name}.position"
        if highest - lowest > robot.highest_step_m:
            cause = f"the ground under it is from {lowest:.3g} to {highest:.3g} m high; move it onto one level"
            raise FieldError(field, cause)
        if not lowest - SEATED_M <= solid.bottom_m <= highest + SEATED_M:
            raise FieldError(field, f"z is its underside, so must be {lowest:.4g} to stand on the ground there")


def _check_start(scene: Scene, robot: Robot, barriers: Barriers) -> None:
    start, shapes = scene.robot_start_pose, [outline(solid) for _, solid in barriers]
    body = footprints(robot.footprint, np.array([start.position[:2]]), [start.yaw_rad])[0]
    for index in np.flatnonzero(shapely.intersects(body, shapes)):
        where = f"inside {barriers[index][0]!r}" if barriers[index][0] else "across the edge of raised ground"
        raise FieldError("robot_start_pose.position", f"the robot would start {where}; move it clear")
    obstructions = [repr(name) if name else "the edge of raised ground" for name, _ in barriers]
    for name, walker in scene.objects.items():
        if walker.path:
            gaps_m = shapely.distance(shapely.LineString([walker.position[:2], *walker.path]), [*shapes, body])
            if gaps_m.min() < (radius_m := walker.size_m[0] / 2):
                what = [*obstructions, "the robot's start"][gaps_m.argmin()]
                raise FieldError(f"objects.{name}.path", f"runs into {what}; keep it {radius_m:g} m clear")


def _check_bottles(scene: Scene, robot: Robot) -> None:
    for delivery, bottle in zip(scene.deliveries, scene.bottles, strict=True):
        field, width, opening = f"objects.{delivery.bottle}", bottle.size_m[0], robot.gripper.max_opening_m
        if width >= opening:
            cause = f"a bottle {width:g} m across is too wide for the gripper, which opens to {opening:g} m"
            raise FieldError(f"{field}.radius", cause)
        if (bottle.mass or 0) > robot.arm.payload_kg:
            raise FieldError(f"{field}.mass", f"too heavy for the arm, which lifts {robot.arm.payload_kg:g} kg")
        disc = outline(bottle)
        for name, other in scene.objects.items():
            level = not other.is_ground and other.top_m > bottle.bottom_m + 0.01 and other.bottom_m < bottle.top_m
            if name != delivery.bottle and level and shapely.intersects(disc, outline(other)):
                raise FieldError(f"{field}.position", f"the bottle overlaps {name!r}; move it clear")


def _check_tour(scene: Scene, robot: Robot, barriers: Barriers) -> None:
    floor = FloorPlan((solid for _, solid in barriers), robot.footprint.half_width_m)
    start = np.array(scene.robot_start_pose.position[:2])
    layers = delivery_layers(scene, robot, floor, start, np.array([bottle.position[:2] for bottle in scene.bottles]))
    names = [name for delivery in scene.deliveries for name in (delivery.bottle, delivery.destination)]
    for stop, name in enumerate(names, start=1):
        field = f"objects.{name}.position"
        if not len(layers[stop]):
            limits = f"{robot.working_reach_m:g} m from its centre, with {robot.footprint.front_m:g} m of body in front"
            raise FieldError(field, f"out of reach of robot {robot.name!r}, which reaches at most {limits}")
        if not floor.connected(layers[0][0], layers[stop]).any():
            raise FieldError(field, f"out of reach: no way there is {2 * robot.footprint.half_width_m:g} m wide")


def check_feasible(scene: Scene, robot: Robot) -> None:
    terrain = Terrain(scene)
    if not terrain.is_flat:
        _check_grounds(scene, robot)
        _check_footing(scene, robot, terrain)
    barriers = [*scene.obstacles.items(), *(("", cliff) for cliff in terrain.cliffs(robot.highest_step_m))]
    _check_start(scene, robot, barriers)
    _check_bottles(scene, robot)
    _check_tour(scene, robot, barriers)
