"""From a plan to each simulated episode's setup."""

import platform
from dataclasses import dataclass
from importlib.metadata import version

from dogbench import __version__
from dogbench.episode.setup import Setup
from dogbench.runs.plan import Plan
from dogbench.task.profile import load_profile
from dogbench.task.rules import load_rules
from dogbench.task.task import load_task, vary


@dataclass(frozen=True)
class Setups:
    """The files are read once, so that an edit during a run cannot change it."""

    unvaried: Setup

    @staticmethod
    def of(plan: Plan) -> "Setups":
        task = load_task(plan.scene, plan.robot)
        versions = {"dogbench": __version__, "python": platform.python_version()}
        versions |= {name: version(name) for name in ("pybullet", "numpy")}
        files = {"scene": task.scene, "robot": task.robot, "rules": load_rules(), "profile": load_profile()}
        setups = Setups(Setup(**files, agent=plan.agent, source="sim", versions=versions))  # type: ignore[arg-type]
        setups.for_seed(plan.seed)  # refuses ranges from which nothing can be drawn
        return setups

    def for_seed(self, seed: int) -> Setup:
        scene, robot = self.unvaried.scene, self.unvaried.robot
        assert scene and robot
        return self.unvaried.model_copy(update={"scene": vary(scene, robot, seed), "seed": seed})
