"""From a policy that was trained in Gymnasium to an agent that ``dogbench run`` and a real robot can use."""

from abc import ABC, abstractmethod
from typing import Any

from dogbench.agents.needs import Needs
from dogbench.agents.spaces import VELOCITY, Arrays, Codec
from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.task.task import STATE, Task


class Policy(ABC):
    """Set ``track``, ``level`` and ``inputs`` as the environment had them."""

    track, level = STATE, VELOCITY

    @abstractmethod
    def decide(self, observation: Arrays) -> Any:
        """From the environment's observation to its action."""

    def reset(self, task: Task) -> None:
        self.codec = Codec(task, self.level, Needs.of(type(self)).inputs_on(task.track))

    def act(self, observation: Observation) -> Action:
        return self.codec.action(self.decide(self.codec.observation(observation)))
