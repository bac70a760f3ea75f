"""What an agent is told before an episode. It never learns the conditions, nor on the onboard track a true pose."""

import cmath

from dogbench.task.draws import offsets
from dogbench.task.objects import SceneObject
from dogbench.task.robot import Robot
from dogbench.task.scene import Scene, StartPose
from dogbench.task.task import ONBOARD, Task
from dogbench.task.terrain import Terrain

ORIGIN = StartPose(position=(0.0, 0.0, 0.0))
# Half-widths of the rough map's errors.
_POSITION_M, _YAW_RAD, _HEIGHT_M = 0.2, 0.1, 0.03


def _roughly(name: str, table: SceneObject, start: StartPose, ground_m: float, seed: int) -> SceneObject:
    dx, dy, turn, rise = offsets(seed, f"map of {name}", 0, 4)
    at = (complex(*table.position[:2]) - complex(*start.position[:2])) * cmath.rect(1, -start.yaw_rad)
    at += _POSITION_M * complex(dx, dy)
    length, width, height = table.size_m
    return SceneObject(
        type="table",
        position=(at.real, at.imag, table.position[2] - ground_m),
        yaw=cmath.phase(cmath.rect(1, table.yaw - start.yaw_rad + _YAW_RAD * turn)),
        dimensions=(length, width, max(height + _HEIGHT_M * rise, height / 2)),
    )


def rough_map(scene: Scene, seed: int) -> Scene:
    """The tables alone, in the frame in which the odometry begins, with each bottle at the middle of its table."""
    tables = {name: found for name, found in scene.objects.items() if found.type == "table"}
    start = scene.robot_start_pose
    ground_m = Terrain(scene).height_m(complex(*start.position[:2]))
    objects = {name: _roughly(name, table, start, ground_m, seed) for name, table in tables.items()}
    for delivery, bottle in zip(scene.deliveries, scene.bottles, strict=True):
        table = objects[str(scene.source_of(delivery.bottle))]
        middle = (*table.position[:2], table.top_m + bottle.size_m[2] / 2)
        objects[delivery.bottle] = bottle.model_copy(update={"position": middle, "yaw": 0.0})
    kept = {name: getattr(scene, name) for name in ("scene_id", "deliveries", "success_conditions", "variation")}
    return Scene.model_construct(objects=objects, robot_start_pose=ORIGIN, **kept)


def briefing(scene: Scene, robot: Robot, track: str, seed: int) -> Task:
    told = rough_map(scene, seed) if track == ONBOARD else scene.model_copy(update={"conditions": None})
    return Task(told, robot, track=track)
