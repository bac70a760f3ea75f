"""From a plan to each simulated episode's setup."""

import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from dogbench import __version__
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.runs.plan import Plan
from dogbench.task.conditions import parse_conditions
from dogbench.task.files import FieldError
from dogbench.task.profile import load_profile
from dogbench.task.rules import load_rules
from dogbench.task.suite import load_suite
from dogbench.task.task import STATE, load_task
from dogbench.task.variation import vary


@dataclass(frozen=True)
class Setups:
    """Of one scene. The files are read once, so that an edit during a run cannot change it."""

    unvaried: Setup

    @staticmethod
    def of(plan: Plan) -> "Setups":
        setups = _setups(plan, plan.scene, {})
        setups.for_seed(plan.seed)  # refuses ranges from which nothing can be drawn
        return setups

    def but(self, **changes: Any) -> "Setups":
        return Setups(self.unvaried.model_copy(update=changes))

    def for_seed(self, seed: int) -> Setup:
        scene, robot = self.unvaried.scene, self.unvaried.robot
        assert scene and robot
        return self.unvaried.model_copy(update={"scene": vary(scene, robot, seed), "seed": seed})


def _setups(plan: Plan, scene_file: str, conditions: Mapping[str, Any]) -> Setups:
    task = load_task(scene_file, plan.robot)
    every = {**(task.scene.conditions or {}), **conditions, **parse_conditions(plan.conditions)}
    versions = {"dogbench": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in ("pybullet", "numpy")}
    files = {"scene": task.scene.model_copy(update={"conditions": every or None}), "robot": task.robot}
    about = {"agent": plan.agent, "track": plan.track or STATE, "source": "sim", "versions": versions}
    return Setups(Setup(rules=load_rules(), profile=load_profile(), **files, **about))  # type: ignore[arg-type]


def _of_suite(plan: Plan) -> list[tuple[Setups, range]]:
    suite, parts = load_suite(plan.suite), dict[str, tuple[Setups, range]]()
    # Results under a suite's name must be comparable.
    is_altered = plan.conditions or plan.suite_episodes is not None or plan.suite_seed is not None
    name = f"{suite.name} v{suite.version}" + " (altered)" * bool(is_altered)
    for number, part in enumerate(suite.scenes):
        setups = _setups(plan, part.scene, suite.conditions | part.conditions)
        assert setups.unvaried.scene
        try:
            scene = suite.varied(part, setups.unvaried.scene)
        except FieldError as error:
            raise InputError(f"{plan.suite}: scenes[{number}]: {error}") from None
        if (label := part.name or scene.scene_id) in parts:
            raise InputError(f"{plan.suite}: scenes[{number}]: {label!r} comes twice; give each a name of its own")
        first = next(seed for seed in (plan.suite_seed, part.seed, suite.seed) if seed is not None)
        count, setups = (
            plan.suite_episodes or part.episodes or suite.episodes,
            setups.but(scene=scene, suite=name, part=label),
        )
        setups.for_seed(first)  # refuses ranges from which nothing can be drawn
        parts[label] = (setups, range(first, first + count))
    return list(parts.values())


def episodes_of(plan: Plan) -> list[tuple[Setups, int]]:
    """Each episode's scene and seed, in order."""
    parts = _of_suite(plan) if plan.suite else [(Setups.of(plan), plan.seeds)]
    return [(setups, seed) for setups, seeds in parts for seed in seeds]
