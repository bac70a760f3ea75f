"""A water-delivery benchmark for robot dogs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dogbench.agents.policy import Policy
    from dogbench.episode.action import Action
    from dogbench.episode.observation import Observation
    from dogbench.task.task import Task

__version__ = "0.1.0"
__all__ = ["Action", "Observation", "Policy", "Task"]

_HOMES = {
    "Action": "episode.action",
    "Observation": "episode.observation",
    "Policy": "agents.policy",
    "Task": "task.task",
}


def __getattr__(name: str) -> object:
    # On demand, because `--help` and the launch files import this package and need none of NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'dogbench' has no attribute {name!r}")
    return getattr(import_module(f"dogbench.{_HOMES[name]}"), name)
