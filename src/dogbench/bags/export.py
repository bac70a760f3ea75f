"""An Episode as a bag of our own topics, which scores exactly as the Episode does.

It is what replay plays: whatever the source's format, topics, clocks or damage, and never a command.
"""

import heapq
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dogbench.bags.definitions import type_of
from dogbench.bags.events import encode_event, start_event
from dogbench.bags.packer import Packer, header, stamp_bytes
from dogbench.bags.writer import McapWriter
from dogbench.episode.episode import Episode, Event, Series
from dogbench.scoring.align import from_start
from dogbench.scoring.verdict import BROKE_OFF
from dogbench.task.profile import Profile, bottle_roles, load_profile
from dogbench.task.scene import MAX_BOTTLES

Timed = tuple[int, str, bytes]


def _packed(
    role: str, series: Series, template: dict[str, Any], fields: dict[str, Any], offset_ns: int
) -> Iterator[Timed]:
    packer = Packer(type_of(role), template, list(fields))
    columns = [np.reshape(values, (len(series), -1)) for values in fields.values()]
    for t_ns, *values in zip((series.t_ns + offset_ns).tolist(), *columns, strict=True):
        yield t_ns, role, packer(stamp_bytes(t_ns), *(row.tolist() for row in values))


def _parts(episode: Episode) -> Iterator[tuple[str, Series, dict[str, Any], dict[str, Any]]]:
    """Each series with its role, its message's constant fields, and the columns for the rest."""
    roles = bottle_roles(episode.setup.bottles)
    for role, poses in (("base", episode.base), *((roles[index], poses) for index, poses in episode.bottles.items())):
        if poses:
            path, pose = "pose.pose" if role == "base" else "pose", np.hstack([poses.position_m, poses.quat_xyzw])
            yield role, poses, {"header": header(0, poses.frame)}, {path: pose}
    for joints in (joints for joints in episode.joints if joints.names):
        columns = {"position": joints.position, "velocity": joints.velocity, "effort": joints.effort}
        yield "joints", joints, {"name": joints.names, **dict.fromkeys(columns, [0.0] * len(joints.names))}, columns
    if imu := episode.imu:
        yield "imu", imu, {}, {"orientation": imu.quat_xyzw}
    if touches := episode.contacts:
        grips = np.pad(
            touches.grips_n_s, ((0, 0), (0, MAX_BOTTLES - touches.grips_n_s.shape[1])), constant_values=np.nan
        )
        impulses = {"foot": touches.feet_n_s, "grip": grips, "collision": touches.collision_n_s}
        impulses |= {"trunk_on_ground": touches.trunk_on_ground_n_s, "person": touches.person_n_s}
        columns = {f"{part}_impulse_n_s": values for part, values in impulses.items()}
        yield "contacts", touches, {}, columns | {"peak_collision_force_n": touches.peak_collision_force_n}


def export(episode: Episode, bag: Path, start_ns: int, bottles: int = 1) -> int:
    """Returns the stamp of the stop. The bag has topics for at least that many bottles, if only empty ones."""
    episode, end_ns = from_start(episode)
    ours = load_profile()
    theirs = episode.setup.profile  # whose corrections have been made, but for the frames that the scorer applies
    profile = Profile(
        name=theirs.name,
        topics=ours.topics,
        contacts_cover=theirs.contacts_cover,
        yaw_only=theirs.yaw_only,
        frames=theirs.level_frames,
    )
    setup = episode.setup.model_copy(
        update={"profile": profile, "rig": None, "notes": episode.notes, "lost": tuple(sorted(episode.lost))}
    )
    parts, counts = list(_parts(episode)), dict[str, int]()
    for role, series, _, _ in parts:
        counts[role] = counts.get(role, 0) + len(series)
    ending = Event(end_ns, "stop", *(("harness_error", BROKE_OFF) if episode.marks("start") else ("stopped", "")))
    stop = replace(next(iter(episode.marks("stop")), ending), counts=counts)
    events = [start_event(0, setup), *(event for event in episode.events if event.kind not in ("start", "stop")), stop]
    marks = [(e.t_ns + start_ns, "events", encode_event(replace(e, t_ns=e.t_ns + start_ns))) for e in events]

    names = ours.bindings(max(bottles, setup.bottles))
    with closing(McapWriter(bag, {role: f"/{name}" for role, name in names.items() if role != "commands"})) as writer:
        streams = (_packed(*part, start_ns) for part in parts)
        for t_ns, role, data in heapq.merge(marks, *streams, key=lambda message: message[0]):
            writer.write(role, t_ns, data)
    return start_ns + end_ns
