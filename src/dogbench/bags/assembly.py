"""From the roles' series and one episode's events to an Episode, with what was lost on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dogbench.bags.calibration import Calibration
from dogbench.bags.columns import DECODERS
from dogbench.bags.definitions import kind_of
from dogbench.episode.episode import Contacts, Episode, Event, Joints, Series
from dogbench.episode.setup import Setup
from dogbench.task.profile import bottle_roles
from dogbench.task.robot import FINGER_JOINTS

_BODY = ("collision_n_s", "trunk_on_ground_n_s", "person_n_s", "peak_collision_force_n")
_SENSED_BY = {"feet": ("feet_n_s",), "gripper": ("grips_n_s",), "body": _BODY}


@dataclass(frozen=True)
class Recording:
    """The series of each role that is bound, and how many of its messages could not be decoded."""

    series: Mapping[str, Sequence[Series]]
    malformed: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def losses(recording: Recording, events: Sequence[Event]) -> dict[str, str]:
    """For each role that has lost messages, the words for it."""
    found = {role: f"{count} {role} messages could not be decoded" for role, count in recording.malformed.items()}
    start, stop = (next((event for event in events if event.kind == kind), None) for kind in ("start", "stop"))
    if not (start and stop):
        return dict(sorted(found.items()))
    for role, sent in stop.counts.items():
        if role in recording.series and kind_of(role) in DECODERS:
            got = sum(int(((s.t_ns >= start.t_ns) & (s.t_ns <= stop.t_ns)).sum()) for s in recording.series[role])
            if got < sent:
                found[role] = f"{sent - got} of {sent} {role} messages were lost"
    return dict(sorted(found.items()))


def _covered(contacts: Contacts, setup: Setup) -> Contacts:
    """A zero from a body that no sensor covers is no evidence."""
    blind = [name for part, names in _SENSED_BY.items() if part not in setup.profile.contacts_cover for name in names]
    return replace(contacts, **{name: np.full_like(getattr(contacts, name), np.nan) for name in blind})


def _with_idle_fingers(joints: Joints, setup: Setup) -> Joints:
    """Fingers that stand for a rig's one gripper joint have no known effort, which must not void the energy."""
    fingers = np.isin(joints.names, FINGER_JOINTS)
    if not (setup.profile.gripper and fingers.any()):
        return joints
    return replace(
        joints, velocity=np.where(fingers, 0.0, joints.velocity), effort=np.where(fingers, 0.0, joints.effort)
    )


def assemble(setup: Setup, recording: Recording, events: Sequence[Event], lost: Mapping[str, str]) -> Episode:
    notes = [*setup.notes, *recording.notes, *lost.values()]

    def one(role: str) -> Any:
        found: list[Any] = sorted(filter(None, recording.series.get(role, ())), key=len, reverse=True)
        for other in found[1:]:
            notes.append(f"ignored {len(other)} {role} poses in frame {other.frame!r}; most are in {found[0].frame!r}")
        return found[0] if found else None

    base, imu, contacts = one("base"), one("imu"), one("contacts")
    ours = Calibration(setup.profile, setup.robot, every_frame=False)
    bottles = {role: one(role) for role in bottle_roles(setup.bottles)}
    joints: Any = tuple(filter(None, recording.series.get("joints", ())))
    return Episode(
        setup=setup,
        base=base and ours.poses("base", base),
        joints=tuple(_with_idle_fingers(ours.joints(group), setup) for group in joints),
        imu=imu and ours.imu(imu),
        contacts=contacts and _covered(ours.contacts(contacts), setup),
        bottles={index: ours.poses(role, poses) for index, (role, poses) in enumerate(bottles.items()) if poses},
        events=tuple(sorted(events, key=lambda event: event.t_ns)),
        lost=frozenset({*setup.lost, *lost}),
        notes=tuple(notes),
    )
