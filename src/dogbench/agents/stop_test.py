"""The agent for trying a real robot's stops."""

from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.task.task import Task


class StopTest:
    """Turns slowly on the spot until it is stopped, and leaves the arm alone."""

    inputs = ()

    def reset(self, task: Task) -> None:
        pass

    def act(self, observation: Observation) -> Action:
        return Action(twist=(0.0, 0.0, 0.3))
