"""Finding out, before a real robot is armed, what an agent needs and at which level it acts."""

from contextlib import closing, suppress

from dogbench.agents.supervised import supervised
from dogbench.episode.observation import Observation
from dogbench.errors import AgentError, InputError
from dogbench.sim.controller import Controller
from dogbench.task.task import Task


def _at_the_start(task: Task) -> Observation:
    start, angles = task.scene.robot_start_pose, Controller(task.robot).setpoints
    base = (*start.position[:2], task.robot.standing_height_m, *start.orientation)
    bottles, rest = [(*bottle.position, 0, 0, 0, 1) for bottle in task.scene.bottles], [0.0] * len(angles)
    return Observation.of(0.0, base, [0.0] * 6, (angles, rest, rest), [0.0] * 4, bottles, [0.0] * len(bottles))


def inputs_of(name: str, task: Task, timeout_s: float) -> set[str]:
    """A copy of the agent takes one step with no robot. Any other failure is left for its trial to count."""
    with closing(supervised(name, timeout_s)) as agent:
        with suppress(AgentError):
            agent.reset(task)
            if agent.act(_at_the_start(task)).is_joint_level:
                raise InputError(f"agent {name!r} acts at the joint level, which is refused on hardware; give a twist")
        return set(agent.inputs)
