"""From the files that describe a real rig to each trial's setup."""

import platform

from dogbench import __version__
from dogbench.episode.setup import Setup, Source
from dogbench.errors import InputError
from dogbench.runs.setups import Setups
from dogbench.task.profile import Profile
from dogbench.task.robot import load_robot
from dogbench.task.rules import load_rules
from dogbench.task.task import load_task


def rig_setups(profile: Profile, scene: str, robot: str, source: Source) -> Setups:
    """With no scene there are no trials, and ``for_seed`` must not be called."""
    if not (robot := robot or profile.robot or ""):
        raise InputError(f"robot: profile {profile.name!r} names no robot file; give one, for its limits and its reach")
    task = load_task(scene, robot) if scene else None
    return Setups(
        Setup(
            rules=load_rules(),
            profile=profile.relayed(),
            rig=profile,
            scene=task.scene if task else None,
            robot=task.robot if task else load_robot(robot),
            source=source,
            versions={"dogbench": __version__, "python": platform.python_version()},
        )
    )
