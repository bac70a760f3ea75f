"""From a bag to the Episode in it."""

from dataclasses import dataclass
from pathlib import Path

from dogbench.bags.bag import Bag, open_bag
from dogbench.bags.collector import Collector
from dogbench.bags.columns import DECODERS
from dogbench.bags.definitions import EVENT_TYPE, kind_of
from dogbench.bags.events import setup_of
from dogbench.episode.episode import Episode
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.task.profile import Profile, load_profile
from dogbench.task.robot import Robot, load_robot
from dogbench.task.rules import Rules, load_rules
from dogbench.task.scene import Scene, load_scene


@dataclass(frozen=True)
class Overrides:
    """What the user gives in place of, or for lack of, the bag's own setup."""

    scene: Scene | None = None
    robot: Robot | None = None
    rules: Rules | None = None
    profile: Profile | None = None

    @staticmethod
    def from_files(scene: str | None, robot: str | None, rules: str | None, profile: str | None) -> "Overrides":
        return Overrides(
            load_scene(scene) if scene else None,
            load_robot(robot) if robot else None,
            load_rules(rules) if rules else None,
            load_profile(profile) if profile else None,
        )


def _setup(stored: Setup | None, overrides: Overrides) -> Setup:
    given = {name: value for name in ("scene", "robot", "rules", "profile") if (value := getattr(overrides, name))}
    return (stored or Setup(rules=load_rules(), profile=load_profile())).model_copy(update=given)


def _read(bag: Bag, overrides: Overrides) -> Episode:
    collector = Collector()
    event_topics = [topic.name for topic in bag.topics if topic.type == EVENT_TYPE]
    for batch in bag.batches(event_topics):
        collector.add("events", batch)
    start = next((event for event in collector.events if event.kind == "start"), None)
    setup = _setup(setup_of(start) if start else None, overrides)
    bindings = setup.profile.bindings(setup.bottles)
    namespace = event_topics[0].removesuffix(bindings["events"]) if event_topics else "/"
    roles = {namespace + name: role for role, name in bindings.items() if kind_of(role) in DECODERS}
    for batch in bag.batches(roles):
        collector.add(roles[batch.topic.name], batch)
    return collector.episode(setup, bag.problems)


def read_episode(path: Path, overrides: Overrides | None = None) -> Episode:
    with open_bag(path) as bag:
        try:
            return _read(bag, overrides or Overrides())
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
