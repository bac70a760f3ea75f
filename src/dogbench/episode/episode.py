"""An episode as columns of time series. Every source becomes this, and the scorer sees nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.setup import Setup

Floats = NDArray[np.float64]
Stamps = NDArray[np.int64]


S = TypeVar("S", bound="Series")


@dataclass(frozen=True)
class Series:
    """Columns of equal length n, one row a message."""

    t_ns: Stamps

    def __len__(self) -> int:
        return len(self.t_ns)

    def columns(self) -> dict[str, NDArray[Any]]:
        values = {column.name: getattr(self, column.name) for column in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def rows(self: S, which: slice | NDArray[Any]) -> S:
        return replace(self, **{name: value[which] for name, value in self.columns().items()})


@dataclass(frozen=True)
class Poses(Series):
    """Positions (n, 3) and orientations (n, 4) in one frame."""

    position_m: Floats
    quat_xyzw: Floats
    frame: str = "map"


@dataclass(frozen=True)
class Joints(Series):
    """The messages that name one set of joints. Columns are (n, joints), with NaN for what was not reported."""

    position: Floats
    velocity: Floats
    effort: Floats
    names: tuple[str, ...]


@dataclass(frozen=True)
class Imu(Series):
    """Orientations (n, 4), NaN where the sensor gives none."""

    quat_xyzw: Floats


@dataclass(frozen=True)
class Contacts(Series):
    """Impulses since the previous row, NaN where nothing senses them. Feet are (n, 4) and grips (n, bottles)."""

    feet_n_s: Floats
    grips_n_s: Floats
    collision_n_s: Floats
    trunk_on_ground_n_s: Floats
    person_n_s: Floats
    peak_collision_force_n: Floats


@dataclass(frozen=True)
class Event:
    """The start, the stop or a referee's mark; ``msg/EpisodeEvent.msg`` explains the fields."""

    t_ns: int
    kind: str
    cause: str = ""
    detail: str = ""
    bottle: int = 0
    impulse_n_s: float = 0.0
    setup: str = ""
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Episode:
    """``bottles`` is by index of delivery. ``lost`` names the roles of which messages are known to be missing."""

    setup: Setup
    base: Poses | None = None
    joints: tuple[Joints, ...] = ()
    imu: Imu | None = None
    contacts: Contacts | None = None
    bottles: Mapping[int, Poses] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    lost: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    def marks(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]
