"""What a back end builds: a task under its conditions."""

import math
from dataclasses import dataclass

from dogbench.sim.footholds import Footholds
from dogbench.sim.model import COLOURS
from dogbench.task.conditions import conditions_of
from dogbench.task.frames import product, quat_of_yaw
from dogbench.task.objects import SceneObject
from dogbench.task.task import Task
from dogbench.task.terrain import Block, Terrain

Colour = tuple[float, float, float, float]
_GROUND = (0.70, 0.73, 0.78, 1.0)


def colour_of(thing: SceneObject) -> Colour:
    return (*thing.colour, 1.0) if thing.colour else COLOURS.get(thing.type, _GROUND)


def start_pose(task: Task, terrain: Terrain) -> tuple[float, ...]:
    """Position and xyzw quaternion of the trunk, standing on the local ground."""
    start, height_m = task.scene.robot_start_pose, task.robot.standing_height_m
    (x, y, _), quat = start.position, quat_of_yaw(start.yaw_rad)
    if terrain.is_flat:
        return (x, y, height_m, *quat)
    ground_m, pitch, _, _ = Footholds(terrain, task.robot).seat(complex(x, y), start.yaw_rad)
    return (x, y, ground_m + height_m, *product(quat, (0.0, -math.sin(pitch / 2), 0.0, math.cos(pitch / 2))))


@dataclass(frozen=True)
class World:
    """``robot_mass`` scales every link, and ``motor_strength`` every effort limit and commanded torque."""

    start_pose: tuple[float, ...]
    ground: list[tuple[SceneObject, Block]]
    bottles: list[SceneObject]
    friction: float
    robot_mass: float
    motor_strength: float

    @staticmethod
    def of(task: Task) -> "World":
        terrain, given = Terrain(task.scene), conditions_of(task.scene.conditions)
        bottles = [b.model_copy(update={"mass": (b.mass or 0) * given.bottle_mass}) for b in task.scene.bottles]
        pose = start_pose(task, terrain)
        return World(pose, terrain.blocks(), bottles, given.friction, given.robot_mass, given.motor_strength)
