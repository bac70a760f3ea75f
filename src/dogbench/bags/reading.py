"""From a bag to the episodes in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dogbench.bags import clocks, robot_clocks
from dogbench.bags.assembly import Recording, assemble, losses
from dogbench.bags.bag import Bag, open_bag
from dogbench.bags.binding import Binder
from dogbench.bags.collector import Collector, Stream
from dogbench.bags.columns import TF_TYPES
from dogbench.bags.corrections import Corrections, read_corrections
from dogbench.bags.definitions import kind_of
from dogbench.bags.events import setup_of
from dogbench.bags.overrides import Overrides
from dogbench.bags.spans import Span, Timeline, cut_by_hand, divide, marked_limits, with_marks
from dogbench.bags.transforms import BASE_FRAMES, poses_from_tf
from dogbench.episode.episode import Episode, Event, Series
from dogbench.errors import InputError, UnreadableError
from dogbench.scoring.align import implied_start_ns
from dogbench.scoring.verdict import BROKE_OFF
from dogbench.task.profile import Profile, bottle_roles

_FIXED = "base_static"
_LATE_S = 0.5
MAX_SERIES = 100


@dataclass(frozen=True)
class Survey:
    """A bag's roles, decoded, with stamps as they were recorded. ``native`` says that dogbench stamped them."""

    binder: Binder
    streams: dict[str, list[Stream]]
    malformed: dict[str, int]
    native: bool
    has_scene: bool
    bottles: int
    profile: Profile

    def needs(self, role: str) -> bool:
        return self.has_scene or kind_of(role) != "bottle"


@dataclass(frozen=True)
class Found:
    """An episode, and when it begins in its bag."""

    episode: Episode
    start_s: float


def _events(streams: list[Stream]) -> list[Event]:
    series: list[Any] = [stream.series for stream in streams]
    return [replace(event, t_ns=t) for s in series for t, event in zip(s.t_ns.tolist(), s.events, strict=True)]


def _from_tf(collector: Collector, binder: Binder, role: str, strict: bool) -> list[Stream]:
    source = binder.bound[role]
    try:
        if poses := poses_from_tf(collector.streams(role), collector.streams(_FIXED), source.frames, role):
            return [poses]
        frames = " or ".join(source.frames[-1:] or BASE_FRAMES)
        binder.notes[role] = f"no {role}: no frame {frames} moves in {source.topic.name}"
    except InputError as error:
        if strict:
            raise
        binder.notes[role] = str(error)
    return []


def _collect(
    bag: Bag, binder: Binder, roles: list[str], strict: bool
) -> tuple[dict[str, list[Stream]], dict[str, int]]:
    sources = {role: binder.bound[role] for role in roles if role in binder.bound}
    readers = [(role, name, source.is_tf) for role, source in sources.items() for name in source.names]
    readers += {(_FIXED, f"{source.topic.name}_static", True) for source in sources.values() if source.is_tf}
    collector, streams = Collector(), {}
    for batch in bag.batches({name for _, name, _ in readers}):
        for role, name, is_tf in readers:
            if (name, is_tf) == (batch.topic.name, batch.topic.type in TF_TYPES):
                collector.add(role, batch)
    for role, source in sources.items():
        found = _from_tf(collector, binder, role, strict) if source.is_tf else list(collector.streams(role).values())
        if len(found) > MAX_SERIES:
            kinds = f"{len(found):,} different frames or sets of joints"
            raise InputError(f"{source.topic.name} has {kinds}, more than the limit of {MAX_SERIES}")
        streams[role] = found
    return streams, {role: count for role, count in collector.malformed.items() if role in sources}


def survey(bag: Bag, overrides: Overrides, strict: bool = True) -> Survey:
    """Unless ``strict``, a role whose topic or tf frame is in doubt is left unfilled."""
    binder = Binder(bag, overrides.topics)
    binder.bind("events", overrides.profile.topics.get("events") if overrides.profile else None)
    streams, malformed = _collect(bag, binder, ["events"], strict)
    stored = [setup_of(event) for event in _events(streams.get("events", [])) if event.kind == "start" and event.setup]
    setups = [overrides.setup(setup) for setup in stored or [None]]
    bottles = bottle_roles(max(setup.bottles for setup in setups))
    profile = setups[0].profile
    names, namespace = profile.bindings(len(bottles)), "/"
    if "events" in binder.bound:
        ours = binder.bound["events"].topic.name
        namespace = ours.removesuffix(names.get("events", "episode/events").lstrip("/"))
    roles = ["base", "joints", "imu", "contacts", *bottles]
    binder.bind_all(roles, names, namespace, stored=profile is not overrides.profile)
    if not (stored or overrides.profile):
        binder.hint_at_profile()
    has_scene = any(setup.scene for setup in setups)
    if strict:
        binder.refuse_ambiguity(ignoring=() if has_scene else bottles)
    more_streams, more_malformed = _collect(bag, binder, roles, strict)
    streams, malformed = streams | more_streams, malformed | more_malformed
    return Survey(binder, streams, malformed, bool(stored), has_scene, len(bottles), profile)


def _on_one_clock(found: Survey, notes: list[str]) -> dict[str, list[Stream]]:
    needed = {role: own for role, own in found.streams.items() if found.needs(role)}
    streams = clocks.apart({role: [robot_clocks.from_vendor(s, notes) for s in own] for role, own in needed.items()})
    if found.native:
        return {role: list(map(clocks.without_repeats, own)) for role, own in streams.items()}
    names = {role: source.topic.name for role, source in found.binder.bound.items()}
    is_expected = found.profile.clock == "robot"
    by_recorder = is_expected or any(robot_clocks.has_robot_clock(s) for own in streams.values() for s in own)
    for role in sorted(streams.keys() - {"events"}):
        streams[role] = [clocks.mended(stream, names[role], notes) for stream in streams[role]]
        if by_recorder:
            streams[role] = [robot_clocks.beside_vendor(stream, is_expected, notes) for stream in streams[role]]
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
        first, after_first, end = np.searchsorted(series.t_ns, [span.first_ns, span.first_ns + 1, span.last_ns + 1])
        # Of rows that share the start's stamp, the earlier end the episode before.
        return series.rows(slice(max(first, after_first - 1) if span.event("start") else first, end))

    return replace(recording, series={role: list(map(part, found)) for role, found in recording.series.items()})


def _corrected(span: Span, corrections: Corrections, notes: list[str]) -> Span:
    events, remarks = corrections.of(span.event("start"))
    notes += remarks
    return replace(span, events=(*span.events, *events))


def episodes_of(
    bag: Bag, found: Survey, overrides: Overrides, corrections: Corrections | None = None
) -> Iterator[Found]:
    notes = [*bag.problems, *(note for role, note in found.binder.notes.items() if found.needs(role))]
    streams = _on_one_clock(found, notes)
    events = _events(streams.pop("events", []))
    series = {role: [_sorted(s.series) for s in own if s.series] for role, own in streams.items()}
    stamps = [int(s.t_ns[end]) for own in series.values() for s in own for end in (0, -1)] + [e.t_ns for e in events]
    if not stamps:
        raise UnreadableError(_nothing_to_score(bag, found, notes))
    timeline = Timeline(min(stamps), max(stamps))
    firsts = {role: int(own[0].t_ns[0]) for role, own in series.items() if own}
    data_ns = implied_start_ns(firsts.get("base"), firsts.get("bottle"), min(stamps))
    kinds = {event.kind for event in events} | {mark.kind for mark in overrides.marks}
    if bag.is_cut_short and found.has_scene and not {"start", "stop"} & kinds:
        events.append(Event(timeline.last_ns, "stop", "harness_error", BROKE_OFF))  # not the robot's failure
    spans = divide(marked_limits(events, overrides.marks, timeline), timeline)
    spans = [_corrected(span, corrections, notes) for span in spans] if corrections else spans
    # Each episode as it was recorded, and the part of it to score.
    windows = [(span, span) for span in with_marks(spans, overrides.marks, timeline, data_ns)]
    if overrides.start_s is not None or overrides.end_s is not None:
        whole, part = cut_by_hand([span for span, _ in windows], overrides.start_s, overrides.end_s, timeline)
        windows, first_s, last_s = [(whole, part)], timeline.time_s(part.first_ns), timeline.time_s(part.last_ns)
        notes.append(f"cut by hand, from {first_s:.2f} s to {last_s:.2f} s of the bag")
    if overrides.marks:
        notes.append(f"{len(overrides.marks)} marks were added from a file")
    if not any(part.event("start") for _, part in windows) and timeline.time_s(data_ns) > _LATE_S:
        notes.append(f"the episode begins with the first pose, {timeline.time_s(data_ns):.2f} s into the bag")

    recording = Recording(series, found.malformed, tuple(dict.fromkeys(notes)))
    marked_bottles = max((mark.bottle for mark in overrides.marks), default=1)
    if found.has_scene and marked_bottles > found.bottles:
        raise InputError(f"a mark speaks of bottle {marked_bottles}, and the scene has {found.bottles}")
    for whole, span in windows:
        start, lost = whole.event("start"), losses(_within(recording, whole), whole.events)
        setup = overrides.setup(setup_of(start) if start else None)
        yield Found(assemble(setup, _within(recording, span), span.events, lost), timeline.time_s(span.first_ns))


def _nothing_to_score(bag: Bag, found: Survey, notes: list[str]) -> str:
    heard = bag.heard(bag.topics)
    why = [*notes, *(f"{count} {role} messages could not be decoded" for role, count in found.malformed.items())]
    if not heard:
        return "; ".join(["the bag is empty: it holds no messages", *why])
    listed = ", ".join(f"{topic.name} ({topic.type})" for topic in heard[:5]) + ", ..." * (len(heard) > 5)
    return "; ".join([f"nothing to score: no odometry, pose, tf, joint or IMU messages among {listed}", *why])


def read_episodes(path: Path, overrides: Overrides | None = None) -> list[Found]:
    overrides = overrides or Overrides()
    with open_bag(path) as bag:
        return list(episodes_of(bag, survey(bag, overrides), overrides, read_corrections(path)))


def read_episode(path: Path, overrides: Overrides | None = None) -> Episode:
    """Of a bag that holds just one."""
    found = read_episodes(path, overrides)
    if len(found) > 1:
        raise InputError(f"{path}: holds {len(found)} episodes, not one")
    return found[0].episode
