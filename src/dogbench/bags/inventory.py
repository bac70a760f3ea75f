"""What a bag holds, and what could be scored from it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dogbench.bags.bag import Bag, open_bag
from dogbench.bags.binding import called
from dogbench.bags.corrections import read_corrections
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import Found, Survey, episodes_of, survey
from dogbench.bags.robot_clocks import unwrapped
from dogbench.bags.vendors import LOW_STATE
from dogbench.episode.episode import Episode, Stamps
from dogbench.errors import InputError
from dogbench.scoring.measures import measure
from dogbench.scoring.score import measurable
from dogbench.scoring.verdict import judge
from dogbench.task.profile import NONE, VIEWS

_GAP_S = 0.5
_GAP_PERIODS = 5


@dataclass(frozen=True)
class TopicFacts:
    """Rate and gaps go by the header stamps of a topic that has a role, and by the recorder's times otherwise.

    ``clock_offset_s`` is the median of the recorder's time less the stamp. ``role`` is the first of ``roles``.
    """

    name: str
    type: str
    messages: int
    rate_hz: float | None = None
    gaps: int = 0
    longest_gap_s: float | None = None
    clock_offset_s: float | None = None
    role: str | None = None
    roles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Extent:
    start_s: float
    duration_s: float
    seed: int | None


@dataclass(frozen=True)
class Inventory:
    """``metrics`` says which can be measured in every episode; ``candidates`` lists the topics of undecided roles."""

    messages: int
    duration_s: float
    topics: list[TopicFacts]
    roles: dict[str, str]
    candidates: dict[str, list[str]]
    episodes: list[Extent] = field(default_factory=list)
    metrics: dict[str, bool] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _timed(facts: TopicFacts, times: Stamps) -> TopicFacts:
    steps = np.diff(times.astype(np.float64)) / 1e9
    if not steps.sum() > 0:
        return facts
    gaps = np.count_nonzero(steps > max(_GAP_S, _GAP_PERIODS * float(np.median(steps))))
    rate_hz, longest_s = round(len(steps) / float(steps.sum()), 3), round(float(steps.max()), 4)
    return replace(facts, rate_hz=rate_hz, gaps=int(gaps), longest_gap_s=longest_s)


def _views(found: Survey) -> dict[str, str]:
    """The topic of each of the profile's cameras and lidars that the bag holds."""
    views = {}
    for sensor, name in found.profile.sensors.items():
        if sensor in VIEWS and name != NONE:
            fitting = [topic for topic in found.binder.bag.topics if topic.type == VIEWS[sensor][1]]
            if len(topics := called(name, fitting)) == 1:
                views[str(sensor)] = topics[0].name
    return views


def _facts(name: str, type_name: str, log_ns: Stamps, found: Survey, views: dict[str, str]) -> TopicFacts:
    roles = [role for role, source in found.binder.bound.items() if name in source.names]
    every = (*roles, *(view for view, topic in views.items() if topic == name))
    facts = TopicFacts(name, type_name, len(log_ns), role=every[0] if every else None, roles=every)
    streams = [stream for stream in found.streams[roles[0]] if stream.topic.name == name] if roles else []
    if not streams:
        return _timed(facts, log_ns)
    if type_name == LOW_STATE:  # its tick has no epoch, and so no offset
        ticks = unwrapped(streams[0].series.t_ns)
        return _timed(facts, ticks if np.ptp(ticks) and np.diff(ticks).min() >= 0 else log_ns)
    t_ns, recorded = np.concatenate([s.series.t_ns for s in streams]), np.concatenate([s.log_ns for s in streams])
    stamped = t_ns > 0
    if not stamped.any():
        return _timed(facts, log_ns)
    facts = replace(facts, clock_offset_s=round(float(np.median((recorded - t_ns)[stamped])) / 1e9, 4))
    if any(np.diff(s.series.t_ns).min(initial=0) < -_GAP_S * 1e9 for s in streams):  # sorted, two runs would overlap
        return _timed(facts, log_ns)
    return facts if roles == ["events"] else _timed(facts, np.sort(t_ns[stamped]))


def _assessed(episode: Episode) -> tuple[float, dict[str, bool], list[str]]:
    findings = judge(episode).findings
    measures, jerk_counts, notes = measure(findings, delivered=False)
    return findings.end_ns / 1e9, measurable(findings, measures, jerk_counts), [*findings.episode.notes, *notes]


def _with_episodes(inventory: Inventory, found: list[Found]) -> Inventory:
    assessed = [_assessed(one.episode) for one in found]
    return replace(
        inventory,
        episodes=[Extent(one.start_s, a[0], one.episode.setup.seed) for one, a in zip(found, assessed, strict=True)],
        metrics={name: all(metrics[name] for _, metrics, _ in assessed) for name in assessed[0][1]},
        notes=list(dict.fromkeys(note for _, _, notes in assessed for note in notes)),
    )


def _inventory(bag: Bag, overrides: Overrides, path: Path) -> Inventory:
    found = survey(bag, overrides, strict=False)
    times, views = bag.log_times(), _views(found)
    ends = [int(t_ns[end]) for t_ns in times.values() if len(t_ns) for end in (0, -1)]
    inventory = Inventory(
        messages=sum(map(len, times.values())),
        duration_s=(max(ends) - min(ends)) / 1e9 if ends else 0.0,
        topics=[_facts(*key, log_ns, found, views) for key, log_ns in sorted(times.items())],
        roles={role: str(source) for role, source in found.binder.bound.items()} | views,
        candidates=found.binder.ambiguous,
    )
    try:
        return _with_episodes(inventory, list(episodes_of(bag, found, overrides, read_corrections(path))))
    except InputError as error:  # what stops a score is just what this is to show
        return replace(inventory, notes=[str(error)])


def take_inventory(path: Path, overrides: Overrides) -> Inventory:
    with open_bag(path) as bag:
        return _inventory(bag, overrides, path)
