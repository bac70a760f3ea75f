"""One episode's task: a scene as its seed varies it, checked against the robot that must do it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from dogbench.errors import InputError
from dogbench.task import shipped
from dogbench.task.conditions import drawn
from dogbench.task.draws import offsets
from dogbench.task.files import FieldError
from dogbench.task.floor import FloorPlan, footprints, outline
from dogbench.task.frames import quat_of_yaw
from dogbench.task.robot import Robot, load_robot
from dogbench.task.scene import NO_VARIATION, Scene, StartPose, Variation, load_scene
from dogbench.task.tour import delivery_layers

CONTROL_PERIOD_S = 0.02
TRACKS = STATE, ONBOARD = ("state", "onboard")
_ATTEMPTS = 100


@dataclass(frozen=True)
class Task:
    """What an agent is told at ``reset``."""

    scene: Scene
    robot: Robot
    control_period_s: float = CONTROL_PERIOD_S
    track: str = STATE


def _check_start(scene: Scene, robot: Robot) -> None:
    start = scene.robot_start_pose
    body = footprints(robot.footprint, np.array([start.position[:2]]), [start.yaw_rad])[0]
    for name, solid in scene.obstacles.items():
        if body.intersects(outline(solid)):
            raise FieldError("robot_start_pose.position", f"the robot would start inside {name!r}; move it clear")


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
            level = other.top_m > bottle.bottom_m + 0.01 and other.bottom_m < bottle.top_m
            if name != delivery.bottle and level and shapely.intersects(disc, outline(other)):
                raise FieldError(f"{field}.position", f"the bottle overlaps {name!r}; move it clear")


def _check_tour(scene: Scene, robot: Robot) -> None:
    floor = FloorPlan(scene.obstacles.values(), robot.footprint.half_width_m)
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
    _check_start(scene, robot)
    _check_bottles(scene, robot)
    _check_tour(scene, robot)


def _draw(scene: Scene, seed: int, attempt: int) -> Scene:
    ranges, start = scene.variation, scene.robot_start_pose
    dx, dy, turn = offsets(seed, "start", attempt, 3)
    x, y, _ = start.position
    pose = StartPose(
        position=(x + dx * ranges.start_position_m, y + dy * ranges.start_position_m, 0.0),
        orientation=quat_of_yaw(start.yaw_rad + turn * ranges.start_yaw_rad),
    )
    if scene.bounds and not scene.bounds.contains(*pose.position[:2]):
        raise FieldError("robot_start_pose.position", "the start leaves the bounds")
    objects = dict(scene.objects)
    for delivery, bottle in zip(scene.deliveries, scene.bottles, strict=True):
        dx, dy = (offset * ranges.bottle_position_m for offset in offsets(seed, delivery.bottle, attempt, 2))
        x, y, _ = bottle.position
        source = scene.objects[str(scene.source_of(delivery.bottle))]
        slide_m = offsets(seed, f"{delivery.bottle} along its edge", attempt, 1)[0] * ranges.bottle_along_edge_m
        along_x, along_y = source.along_nearest_edge(x, y)
        dx, dy = dx + slide_m * along_x, dy + slide_m * along_y
        if (dx or dy) and not source.covers(x + dx, y + dy, -bottle.size_m[0] / 2):
            raise FieldError(f"objects.{delivery.bottle}.position", "the bottle leaves its table")
        seated = (x + dx, y + dy, source.top_m + bottle.size_m[2] / 2)
        objects[delivery.bottle] = bottle.model_copy(update={"position": seated})
    return scene.model_copy(
        update={"objects": objects, "robot_start_pose": pose, "variation": Variation(**NO_VARIATION)}
    )


def vary(scene: Scene, robot: Robot, seed: int) -> Scene:
    """The scene of that seed. A draw that the robot could not do is drawn again."""
    for attempt in range(_ATTEMPTS):
        try:
            varied = _draw(scene, seed, attempt)
            check_feasible(varied, robot)
        except FieldError as error:
            fault = error
        else:
            return varied.model_copy(update={"conditions": scene.conditions and drawn(scene.conditions, seed)})
    raise InputError(
        f"scene {scene.scene_id!r}: variation: none of {_ATTEMPTS} draws can be done ({fault}); narrow the ranges"
    )


def load_task(scene: str | Path, robot: str | Path) -> Task:
    """The unvaried task, refused unless that robot can do it."""
    task = Task(load_scene(scene), load_robot(robot))
    try:
        check_feasible(task.scene, task.robot)
    except FieldError as error:
        raise InputError(f"{shipped.locate('scenes', scene)}: {error}") from None
    return task
