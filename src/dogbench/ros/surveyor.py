"""The listening of ``dogbench survey``. It publishes nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.rig.survey.fit import has_tracker
from dogbench.rig.survey.points import Reading, reading_of
from dogbench.ros.listener import listening


@contextmanager
def tracking(setup: Setup, seconds: float) -> Iterator[tuple[Callable[[str], Reading], bool]]:
    """Gives what reads a body by its role, and whether the dog is tracked in the bottle's frame."""
    assert setup.rig
    # The poses are wanted as the tracker gives them, without an earlier survey's corrections.
    mounts = {body: mount for body, mount in setup.rig.markers.items() if body == "imu"}
    raw = setup.rig.model_copy(update={"frames": {}, "markers": mounts})
    with listening("dogbench_survey", setup.model_copy(update={"rig": raw})) as node:
        poses, roles = node.sampler.senses.poses, [role for role in ("bottle", "base") if has_tracker(raw, role)]
        node.discover(lambda: all(role in poses for role in roles))
        for role in (role for role in roles if role not in poses):
            topic = next(t for t, uses in node.sampler.uses.items() if any(use.role == role for use in uses))
            cause = node.feeds.faults.get(topic, "put it in the tracker's view")
            raise InputError(f"no {role} pose comes on {topic}: {cause}; `dogbench doctor` tells more")
        tracks_dog = "base" in roles and poses["base"].frame == poses["bottle"].frame
        yield lambda role: reading_of(node.sample(seconds), role), tracks_dog
