"""From a plan to each simulated episode's setup."""

import platform
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from dogbench import __version__
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.runs.plan import Plan
from dogbench.task.conditions import parse_conditions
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
    suite, parts = load_suite(plan.suite), []
    # Results under a suite's name must be comparable.
    is_altered = plan.conditions or plan.suite_episodes is not None or plan.suite_seed is not None
    name = f"{suite.name} v{suite.version}" + " (altered)" * bool(is_altered)
    for part in suite.scenes:
        setups = _setups(plan, part.scene, suite.conditions | part.conditions)
        scene = setups.unvaried.scene
        assert scene
        variation = scene.variation.model_copy(update=suite.changes(part))
        scene = scene.model_copy(update={"scene_id": part.name or scene.scene_id, "variation": variation})
        first = next(seed for seed in (plan.suite_seed, part.seed, suite.seed) if seed is not None)
        parts.append(
            (
                setups.but(scene=scene, suite=name),
                range(first, first + (plan.suite_episodes or part.episodes or suite.episodes)),
            )
        )
        parts[-1][0].for_seed(first)
    for scene_id, count in Counter(
        setups.unvaried.scene.scene_id for setups, _ in parts if setups.unvaried.scene
    ).items():
        if count > 1:
            raise InputError(f"{plan.suite}: scenes: {scene_id!r} comes {count} times; give each a name of its own")
    return parts


def episodes_of(plan: Plan) -> list[tuple[Setups, int]]:
    """Each episode's scene and seed, in order."""
    parts = _of_suite(plan) if plan.suite else [(Setups.of(plan), plan.seeds)]
    return [(setups, seed) for setups, seeds in parts for seed in seeds]
