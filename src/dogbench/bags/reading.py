"""From a bag to the episodes in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dogbench.bags import clocks
from dogbench.bags.assembly import Recording, assemble, losses
from dogbench.bags.bag import Bag, open_bag
from dogbench.bags.binding import Binder
from dogbench.bags.collector import Collector, Stream
from dogbench.bags.events import setup_of
from dogbench.bags.overrides import Overrides
from dogbench.bags.spans import Span, Timeline, cut_by_hand, divide, marked_limits, with_marks
from dogbench.bags.transforms import BASE_FRAMES, poses_from_tf
from dogbench.episode.episode import Episode, Event, Series
from dogbench.errors import InputError, UnreadableError
from dogbench.task.profile import bottle_roles

_FIXED = "base_static"


@dataclass(frozen=True)
class Survey:
    """A bag's roles, decoded, with stamps as they were recorded. ``native`` says that dogbench stamped them."""

    binder: Binder
    streams: dict[str, list[Stream]]
    malformed: dict[str, int]
    native: bool
    has_scene: bool


@dataclass(frozen=True)
class Found:
    """An episode, and when it begins in its bag."""

    episode: Episode
    start_s: float


def _events(streams: list[Stream]) -> list[Event]:
    series: list[Any] = [stream.series for stream in streams]
    return [replace(event, t_ns=t) for s in series for t, event in zip(s.t_ns.tolist(), s.events, strict=True)]


def _collect(bag: Bag, binder: Binder, roles: list[str]) -> tuple[dict[str, list[Stream]], dict[str, int]]:
    sources = {role: binder.bound[role] for role in roles if role in binder.bound}
    readers = [(role, source.topic.name) for role, source in sources.items()]
    readers += {(_FIXED, f"{source.topic.name}_static") for source in sources.values() if source.is_tf}
    collector, streams = Collector(), {}
    for batch in bag.batches({name for _, name in readers}):
        for role in (role for role, name in readers if name == batch.topic.name):
            collector.add(role, batch)
    for role, source in sources.items():
        streams[role] = list(collector.streams(role).values())
        if source.is_tf:
            poses = poses_from_tf(collector.streams(role), collector.streams(_FIXED), source.frames, role)
            streams[role] = [poses] if poses else []
            if not poses:
                frames = " or ".join(source.frames[-1:] or BASE_FRAMES)
                binder.notes.append(f"no {role}: no frame {frames} moves in {source.topic.name}")
    return streams, {role: count for role, count in collector.malformed.items() if role in sources}


def survey(bag: Bag, overrides: Overrides, decode_if_ambiguous: bool = False) -> Survey:
    binder = Binder(bag, overrides.topics)
    binder.bind("events", overrides.profile.topics.get("events") if overrides.profile else None)
    streams, malformed = _collect(bag, binder, ["events"])
    stored = [setup_of(event) for event in _events(streams.get("events", [])) if event.kind == "start" and event.setup]
    setups = [overrides.setup(setup) for setup in stored or [None]]
    bottles = bottle_roles(max(setup.bottles for setup in setups))
    names, namespace = setups[0].profile.bindings(len(bottles)), "/"
    if "events" in binder.bound:
        ours = binder.bound["events"].topic.name
        namespace = ours.removesuffix(names.get("events", "episode/events").lstrip("/"))
    roles = ["base", "joints", "imu", "contacts", *bottles]
    for role in roles:
        binder.bind(role, names.get(role), namespace)
    has_scene = any(setup.scene for setup in setups)
    if not decode_if_ambiguous:
        binder.refuse_ambiguity(ignoring=() if has_scene else bottles)
    more_streams, more_malformed = _collect(bag, binder, roles)
    return Survey(binder, streams | more_streams, malformed | more_malformed, bool(stored), has_scene)


def _apart(streams: dict[str, list[Stream]]) -> dict[str, list[Stream]]:
    """Runs that each began their clock anew, recorded into one bag, are moved apart."""
    runs = max((int(clocks.restarts(s.series.t_ns)[-1]) for s in streams.get("events", [])), default=0)
    if not runs:
        return streams
    for role, stream in ((role, stream) for role, found in streams.items() for stream in found):
        if clocks.restarts(stream.series.t_ns)[-1] != runs:
            raise InputError(
                f"the clock begins anew {runs} time(s) in the events but not in {role}; split the bag there"
            )
    step_ns = 10**9 + max(int(np.ptp(s.series.t_ns)) for found in streams.values() for s in found)
    return {
        role: [s.stamped(s.series.t_ns + step_ns * clocks.restarts(s.series.t_ns)) for s in found]
        for role, found in streams.items()
    }


def _on_one_clock(found: Survey, notes: list[str]) -> dict[str, list[Stream]]:
    streams = _apart({role: s for role, s in found.streams.items() if found.has_scene or "bottle" not in role})
    if found.native:
        return streams
    names = {role: source.topic.name for role, source in found.binder.bound.items()}
    for role in sorted(streams.keys() - {"events"}):
        streams[role] = [clocks.mended(stream, names[role], notes) for stream in streams[role]]
    first = next((role for role in ("base", "bottle", "joints", "imu") if streams.get(role)), None)
    if first is None:
        return streams
    reference = max(streams[first], key=lambda stream: len(stream.series))
    return {role: [clocks.on_clock_of(reference, s, names[role], notes) for s in own] for role, own in streams.items()}


def _sorted(series: Series) -> Series:
    t_ns = series.t_ns
    return series if (t_ns[1:] >= t_ns[:-1]).all() else series.rows(np.argsort(t_ns, kind="stable"))


def _within(recording: Recording, span: Span) -> Recording:
    def part(series: Series) -> Series:
        return series.rows(slice(*np.searchsorted(series.t_ns, [span.first_ns, span.last_ns + 1]).tolist()))

    return replace(recording, series={role: list(map(part, found)) for role, found in recording.series.items()})


def episodes_of(bag: Bag, found: Survey, overrides: Overrides) -> Iterator[Found]:
    notes = [*bag.problems, *(note for note in found.binder.notes if found.has_scene or "bottle" not in note)]
    streams = _on_one_clock(found, notes)
    events = _events(streams.pop("events", []))
    series = {role: [_sorted(s.series) for s in own if s.series] for role, own in streams.items()}
    stamps = [int(s.t_ns[end]) for own in series.values() for s in own for end in (0, -1)] + [e.t_ns for e in events]
    if not stamps:
        raise UnreadableError(_nothing_to_score(bag, found, notes))
    timeline = Timeline(min(stamps), max(stamps))
    data_ns = next((int(own[0].t_ns[0]) for role in ("base", "bottle") if (own := series.get(role))), min(stamps))
    spans = divide(marked_limits(events, overrides.marks, timeline), timeline)
    spans = with_marks(spans, overrides.marks, timeline, data_ns)
    windows = list(zip(spans, spans, strict=True))
    if overrides.start_s is not None or overrides.end_s is not None:
        windows = [cut_by_hand(spans, overrides.start_s, overrides.end_s, timeline)]
        ends = (timeline.time_s(windows[0][1].first_ns), timeline.time_s(windows[0][1].last_ns))
        notes.append(f"cut by hand, from {ends[0]:.2f} s to {ends[1]:.2f} s of the bag")
    if overrides.marks:
        notes.append(f"{len(overrides.marks)} marks were added from a file")

    recording = Recording(series, found.malformed, tuple(dict.fromkeys(notes)))
    for whole, span in windows:
        start, lost = whole.event("start"), losses(_within(recording, whole), whole.events)
        setup = overrides.setup(setup_of(start) if start else None)
        yield Found(assemble(setup, _within(recording, span), span.events, lost), timeline.time_s(span.first_ns))


def _nothing_to_score(bag: Bag, found: Survey, notes: list[str]) -> str:
    heard = [topic for topic in bag.topics if bag.has_messages(topic.name)]
    why = [*notes, *(f"{count} {role} messages could not be decoded" for role, count in found.malformed.items())]
    if not heard:
        return "; ".join(["the bag is empty: it holds no messages", *why])
    listed = ", ".join(f"{topic.name} ({topic.type})" for topic in heard[:5]) + ", ..." * (len(heard) > 5)
    return "; ".join([f"nothing to score: no odometry, pose, tf, joint or IMU messages among {listed}", *why])


def read_episodes(path: Path, overrides: Overrides | None = None) -> list[Found]:
    overrides = overrides or Overrides()
    with open_bag(path) as bag:
        return list(episodes_of(bag, survey(bag, overrides), overrides))


def read_episode(path: Path, overrides: Overrides | None = None) -> Episode:
    """Of a bag that holds just one."""
    found = read_episodes(path, overrides)
    if len(found) > 1:
        raise InputError(f"{path}: holds {len(found)} episodes, not one")
    return found[0].episode
