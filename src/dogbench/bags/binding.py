"""Which of a bag's topics plays which role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dogbench.bags.bag import Bag
from dogbench.bags.batch import Topic
from dogbench.bags.columns import DECODERS, ODOMETRY_TYPE, TF_TYPES
from dogbench.bags.definitions import kind_of
from dogbench.bags.vendors import PROFILES_OF
from dogbench.errors import InputError
from dogbench.task.files import choices
from dogbench.task.profile import NONE, bottle_roles
from dogbench.task.scene import MAX_BOTTLES

ROLES = ["base", "joints", "imu", "contacts", "events", *bottle_roles(MAX_BOTTLES)]
# Poses that Nav2 and RViz send to a robot, and that say nothing of where it is.
_REQUESTS = ("goal", "initialpose")
_GO2_LIDAR = "/utlidar/"  # where a Go2 publishes its own pose
_OUR_NAMES = {"base": "truth/odom", **{role: f"truth/{role}" for role in bottle_roles(MAX_BOTTLES)}}


def parse_topics(options: Iterable[str]) -> dict[str, str]:
    """``--topic ROLE=NAME``, any number of times."""
    named: dict[str, str] = {}
    for option in options:
        role, _, name = (part.strip() for part in option.replace(":=", "=").partition("="))
        if not name:
            raise InputError(f"--topic {option}: write ROLE=NAME, such as base=/odom, or ROLE={NONE}")
        if role not in ROLES:
            raise InputError(f"--topic {option}: unknown role; {choices(role, ROLES[:6])}")
        if named.setdefault(role, name) != name:
            raise InputError(f"--topic {option}: the role {role} is given twice")
    return named


def called(name: str, topics: list[Topic], namespace: str = "/") -> list[Topic]:
    """A relative name is looked for in the episode's namespace, then at the root, then in any namespace."""
    for exact in [name] if name.startswith("/") else [namespace + name, f"/{name}"]:
        if found := [topic for topic in topics if topic.name == exact]:
            return found[:1]
    return [topic for topic in topics if topic.name.endswith(f"/{name}")]


@dataclass(frozen=True)
class Source:
    """A topic and, for tf, the child frame or the parent and the child. Joints may come from ``more`` topics."""

    topic: Topic
    frames: tuple[str, ...] = ()
    more: tuple[Topic, ...] = ()

    @property
    def names(self) -> list[str]:
        return [topic.name for topic in (self.topic, *self.more)]

    @property
    def is_tf(self) -> bool:
        return self.topic.type in TF_TYPES

    def __str__(self) -> str:
        return ":".join(("+".join(self.names), *self.frames))


@dataclass
class Binder:
    """A name from the user decides, then one from the profile, then the type if only one topic has it."""

    bag: Bag
    given: Mapping[str, str]
    bound: dict[str, Source] = field(default_factory=dict)
    ambiguous: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def bind(self, role: str, profiled: str | None = None, namespace: str = "/", stored: bool = False) -> None:
        """A name that is only ``stored`` in the bag gives way to the type, since topics get renamed."""
        name = self.given.get(role, profiled)
        if name == NONE:
            return
        if role == "joints" and name and "+" in name:
            self._bind_several(role, [part.strip() for part in name.split("+")], namespace)
            return
        name, *frames = (name or "").split(":")
        found = self._named(role, name, namespace) if name else []
        guessed = not name or (stored and not found and role not in self.given)
        found = self._by_type(role) if guessed else found
        if len(found) > 1:
            self.ambiguous[role] = [topic.name for topic in found]
        elif found:
            if len(frames) > (2 if found[0].type in TF_TYPES else 0):
                raise InputError(f"{role}: only a tf topic takes frames, as {name}:CHILD or {name}:PARENT:CHILD")
            self.bound[role] = Source(found[0], tuple(frame.lstrip("/") for frame in frames))
            if guessed and role in _OUR_NAMES and found[0].type not in (ODOMETRY_TYPE, *TF_TYPES):
                self.notes[role] = f"assumed that {found[0].name} is the {role}"
        elif role in self.given:
            raise InputError(f"--topic {role}={name}: {self._why_not(role, name)}")
        elif name and role != "events":
            self.notes[role] = f"no {role}: {self._why_not(role, name)}"

    def bind_all(self, roles: list[str], profiled: Mapping[str, str], namespace: str, stored: bool) -> None:
        """Named roles go first, so that their topics are no candidates for the others."""
        if surplus := sorted(self.given.keys() - {*roles, "events"}):
            bottles = sum(kind_of(role) == "bottle" for role in roles)
            raise InputError(f"--topic {surplus[0]}: the scene has {bottles} bottle(s)")
        for role in sorted(roles, key=lambda role: role not in self.given and role not in profiled):
            self.bind(role, profiled.get(role), namespace, stored)

    def refuse_ambiguity(self, ignoring: Iterable[str] = ()) -> None:
        open_roles = {role: names for role, names in self.ambiguous.items() if role not in ignoring}
        if open_roles:
            listed = "; ".join(f"{role} could be {' or '.join(names)}" for role, names in open_roles.items())
            role, names = next(iter(open_roles.items()))
            both = f", take both with joints={'+'.join(names)}" * (role == "joints")
            raise InputError(
                f"{listed}; choose as in --topic {role}={names[0]}{both}, or leave it out with {role}={NONE}"
            )

    def hint_at_profile(self) -> None:
        """A vendor's message is never taken by its type, since it says nothing of the robot or of its other topics."""
        taken = {name for source in self.bound.values() for name in source.names}
        unread = self.bag.heard([t for t in self.bag.topics if t.type in PROFILES_OF and t.name not in taken])
        if unread:
            names = ", ".join(sorted(topic.name for topic in unread))
            self.notes["profile"] = f"to read {names}, give --profile {PROFILES_OF[unread[0].type]}"

    def _bind_several(self, role: str, names: list[str], namespace: str) -> None:
        """A profile's topic may be missing, as when the arm was not recorded. The user's may not."""
        if role not in self.given:
            absent = [name for name in names if not self.bag.heard(self._named(role, name, namespace))]
            names = [name for name in names if name not in absent]
            if absent:
                self.notes[role] = f"no {role} from {' or '.join(absent)}: the bag has no such messages"
        if topics := [self._exactly(role, name, namespace) for name in names]:
            self.bound[role] = Source(topics[0], more=tuple(topics[1:]))

    def _exactly(self, role: str, name: str, namespace: str) -> Topic:
        found = self._named(role, name, namespace)
        if len(found) != 1:
            raise InputError(f"{role}: {self._why_not(role, name)}")
        return found[0]

    def _fitting(self, role: str) -> list[Topic]:
        types = DECODERS[kind_of(role)]
        return [topic for topic in self.bag.topics if topic.type in types and topic.encoding in ("cdr", "ros1")]

    def _why_not(self, role: str, name: str) -> str:
        same = [topic for topic in self.bag.topics if topic.name == "/" + name.lstrip("/")]
        fault = f"{same[0].name} is {same[0].type} in {same[0].encoding}" if same else f"the bag has no topic {name}"
        taken = {source.topic.name for source in self.bound.values() if not source.is_tf}
        fitting = [topic.name for topic in self._fitting(role) if topic.name not in taken]
        return f"{fault}; " + (
            choices(name, fitting) if fitting else f"{role} takes {', '.join(DECODERS[kind_of(role)])}"
        )

    def _named(self, role: str, name: str, namespace: str) -> list[Topic]:
        fitting = self._fitting(role)
        # A Unitree offers its state at several rates, and a recorder may list a topic that it never heard.
        twins = [topic for topic in fitting if topic.type in PROFILES_OF and topic.name.endswith(f"/{name}")]
        if len(twins) > 1:
            fitting = self.bag.heard(twins) or fitting
        return called(name, fitting, namespace)

    def _by_type(self, role: str) -> list[Topic]:
        taken = {source.topic.name for source in self.bound.values() if not source.is_tf}
        free = [topic for topic in self._fitting(role) if topic.name not in taken and topic.type not in PROFILES_OF]
        if role in _OUR_NAMES:
            ours = [topic for topic in free if topic.name.endswith(f"/{_OUR_NAMES[role]}")]
            if ours or role not in ("base", "bottle"):
                return ours
            free = [topic for topic in free if "/truth/" not in topic.name and not topic.name.endswith("tf_static")]
            free = [topic for topic in free if not any(word in topic.name for word in _REQUESTS)]
        # Odometry is a robot's own pose, and a bare pose may be anything's; tf always needs the bottle's frame.
        odometry = [topic for topic in free if topic.type == ODOMETRY_TYPE]
        if role == "base" and (found := self.bag.heard(odometry)):
            return found
        if role == "bottle":
            free = [topic for topic in free if topic.type not in (ODOMETRY_TYPE, *TF_TYPES)]
            free = [topic for topic in free if _GO2_LIDAR not in topic.name]
        found = self.bag.heard(free)
        return [] if role == "base" and len(found) == 1 and "bottle" in found[0].name.lower() else found
