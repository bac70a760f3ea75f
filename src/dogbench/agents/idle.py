"""The floor of every leaderboard."""

from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.task.task import Task


class Idle:
    """Stands still until the time limit."""

    inputs = ()

    def reset(self, task: Task) -> None:
        pass

    def act(self, observation: Observation) -> Action:
        return Action()
