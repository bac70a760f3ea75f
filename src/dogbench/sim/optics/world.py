"""A task's scene and robot as bodies, moved to where a state has them."""

from dogbench.sim.backend import State
from dogbench.sim.model import COLOURS
from dogbench.sim.optics.bodies import BOX, CYLINDER, UPRIGHT, Bodies, Body, Role
from dogbench.sim.optics.figure import Figure
from dogbench.task.frames import quat_of_yaw
from dogbench.task.objects import SceneObject
from dogbench.task.sensor_poses import axes_of
from dogbench.task.task import Task
from dogbench.task.terrain import Block, Terrain

_FLOOR_SIZE_M = (400.0, 400.0, 0.12)
_GROUND_COLOUR = (0.56, 0.70, 0.62)
_ROLES = {"table": Role.TABLE, "box": Role.FURNITURE, "person": Role.PERSON, "cylinder": Role.BOTTLE}


def _solid(thing: SceneObject) -> Body:
    centre = (*thing.position[:2], thing.bottom_m + thing.size_m[2] / 2)
    kind, colour = CYLINDER if thing.radius else BOX, thing.colour or COLOURS[thing.type][:3]
    return Body(kind, centre, axes_of(quat_of_yaw(thing.yaw)), thing.size_m, colour, _ROLES[thing.type])


def _ground(thing: SceneObject, block: Block) -> Body:
    colour = thing.colour or _GROUND_COLOUR
    return Body(BOX, block.centre_m, axes_of(block.quat_xyzw), block.size_m, colour, Role.GROUND)


class World:
    """``bodies`` begin with the floor, and are moved in place."""

    def __init__(self, task: Task, with_robot: bool = True) -> None:
        scene, self._terrain = task.scene, Terrain(task.scene)
        under_start = (*scene.robot_start_pose.position[:2], -_FLOOR_SIZE_M[2] / 2)
        bodies = [Body(BOX, under_start, UPRIGHT, _FLOOR_SIZE_M, COLOURS["floor"][:3], Role.FLOOR)]
        bodies += [_ground(*block) for block in self._terrain.blocks()]
        bodies += map(_solid, scene.obstacles.values())
        self._first_walker = len(bodies)
        bodies += map(_solid, scene.walkers)
        self._first_bottle = len(bodies)
        bodies += map(_solid, scene.bottles)
        self._limbs, self._figure = slice(len(bodies), None), Figure(task.robot) if with_robot else None
        self.bodies = Bodies.of(bodies + (self._figure.bodies if self._figure else []))

    def at(self, state: State) -> Bodies:
        centres_m, axes = self.bodies.centres_m, self.bodies.axes
        for row, (x, y, *_) in enumerate(state.people, self._first_walker):
            centres_m[row] = (x, y, self._terrain.height_m(complex(x, y)) + self.bodies.halves_m[row, 2])
        for row, pose in enumerate(state.bottles, self._first_bottle):
            centres_m[row], axes[row] = pose[:3], axes_of(pose[3:])
        if self._figure:
            centres_m[self._limbs], axes[self._limbs] = self._figure.placed(state.base_pose, state.joints[0])
        return self.bodies
