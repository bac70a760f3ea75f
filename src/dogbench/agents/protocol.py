"""What an agent is, and how its name becomes a class."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Protocol

from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.errors import InputError
from dogbench.task.files import choices
from dogbench.task.task import Task

SHIPPED = {
    "reference": "dogbench.agents.reference:Reference",
    "seeing": "dogbench.agents.seeing.agent:Seeing",
    "idle": "dogbench.agents.idle:Idle",
    "stop_test": "dogbench.agents.stop_test:StopTest",
}
_MAX_DETAIL = 400
_NOT_THEIRS = ("<", str(Path(__file__).parents[1]), str(Path(importlib.__file__).parent))


class Agent(Protocol):
    def reset(self, task: Task) -> None:
        """Called before each episode."""

    def act(self, observation: Observation) -> Action:
        """Called once a control period."""


def described(error: BaseException) -> str:
    """In one line, with the innermost place that is the agent's own or its libraries'."""
    what = " ".join(f"{type(error).__name__}: {error}".split())[:_MAX_DETAIL]
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_NOT_THEIRS)
    ]
    return f"{what} ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else what


def _import(place: str) -> ModuleType:
    """As ``python file.py`` or ``python -m module`` would find it, so that its own imports work."""
    if not place.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(place)
    path = Path(place).expanduser().resolve()
    sys.path.insert(0, str(path.parent))
    name = path.stem if path.stem not in sys.modules else f"dogbench_agent_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def agent_class(name: str) -> type[Agent]:
    place, _, class_name = SHIPPED.get(name, name).rpartition(":")
    if not place:
        forms = "give module:Class or file.py:Class, or a shipped agent"
        raise InputError(f"agent {name!r} is unknown; {forms}: {choices(name, list(SHIPPED))}")
    try:
        module = importlib.import_module(place) if name in SHIPPED else _import(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"agent {name!r}: cannot import {place}: {described(error)}") from None
    found = getattr(module, class_name, None)
    if not isinstance(found, type):
        agents = [key for key, value in vars(module).items() if isinstance(value, type) and hasattr(value, "act")]
        raise InputError(f"agent {name!r}: {place} has no class {class_name!r}; {choices(class_name, agents)}")
    for method in ("reset", "act"):
        if not callable(getattr(found, method, None)):
            raise InputError(f"agent {name!r}: has no {method} method; it needs reset(task) and act(observation)")
    try:
        inspect.signature(found.__init__).bind(None)  # type: ignore[misc]
    except TypeError as error:
        raise InputError(f"agent {name!r}: its constructor must need no arguments ({error})") from None
    return found
