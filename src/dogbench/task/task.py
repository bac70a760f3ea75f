"""One episode's task: a scene as its seed varies it, checked against the robot that must do it."""

from dataclasses import dataclass
from pathlib import Path

from dogbench.errors import InputError
from dogbench.task import shipped
from dogbench.task.feasibility import check_feasible
from dogbench.task.files import FieldError
from dogbench.task.robot import Robot, load_robot
from dogbench.task.scene import Scene, load_scene

CONTROL_PERIOD_S = 0.02
TRACKS = STATE, ONBOARD = ("state", "onboard")


@dataclass(frozen=True)
class Task:
    """What an agent is told at ``reset``."""

    scene: Scene
    robot: Robot
    control_period_s: float = CONTROL_PERIOD_S
    track: str = STATE


def load_task(scene: str | Path, robot: str | Path) -> Task:
    """The unvaried task, refused unless that robot can do it."""
    task = Task(load_scene(scene), load_robot(robot))
    try:
        check_feasible(task.scene, task.robot)
    except FieldError as error:
        raise InputError(f"{shipped.locate('scenes', scene)}: {error}") from None
    return task
