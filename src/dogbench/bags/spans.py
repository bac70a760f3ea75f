"""Dividing a recording's events into episodes: by its own start and stop events, a marks file, or by hand."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from dogbench.episode.episode import Event
from dogbench.errors import InputError
from dogbench.task.marks import ASSURANCES, Mark

_EPOCH_S = 1e9
_LATE_NS = 500_000_000
_LIMITS = ("start", "stop")


@dataclass(frozen=True)
class Span:
    """One episode's events, and the stretch of the recording that belongs to it."""

    events: tuple[Event, ...]
    first_ns: int
    last_ns: int

    def event(self, kind: str) -> Event | None:
        return next((event for event in self.events if event.kind == kind), None)


@dataclass(frozen=True)
class Timeline:
    """The first and last stamps of the scored topics. A user's times count from the first."""

    first_ns: int
    last_ns: int

    def stamp(self, time_s: float, what: str) -> int:
        """A time that can only be a Unix time is taken as one."""
        t_ns = round(time_s * 1e9) + (0 if time_s > _EPOCH_S else self.first_ns) if abs(time_s) < 4e9 else -1
        if not self.first_ns <= t_ns <= self.last_ns + _LATE_NS:
            raise InputError(
                f"{what} {time_s:g} s is outside the bag, which runs from 0 to {self.time_s(self.last_ns):.2f} s"
            )
        return t_ns

    def time_s(self, t_ns: int) -> float:
        return (t_ns - self.first_ns) / 1e9


def divide(events: Sequence[Event], timeline: Timeline) -> list[Span]:
    """An episode with no start begins with the data; one with no stop lasts until the next start or the data's end."""
    ordered = sorted(events, key=lambda event: event.t_ns)
    spans: list[Span] = []
    limits = [event.kind for event in ordered if event.kind in _LIMITS]
    current: list[Event] | None = None if limits[:1] == ["start"] else []
    first_ns = timeline.first_ns
    for event in ordered:
        if event.kind == "start":
            if current is not None:
                if event.t_ns == first_ns:
                    raise InputError("two episodes start at the same stamp, so their messages cannot be told apart")
                spans.append(Span(tuple(current), first_ns, event.t_ns - 1))
            current, first_ns = [], event.t_ns
        if current is not None:
            current.append(event)
            if event.kind == "stop":
                spans.append(Span(tuple(current), first_ns, event.t_ns))
                current = None
        elif spans and event.t_ns == spans[-1].last_ns:  # recorded after the stop, with its stamp
            spans[-1] = replace(spans[-1], events=(*spans[-1].events, event))
    return spans if current is None else [*spans, Span(tuple(current), first_ns, timeline.last_ns)]


def _event(mark: Mark, t_ns: int) -> Event:
    return Event(t_ns, mark.kind, "stopped" * (mark.kind == "stop"), mark.detail, mark.bottle - 1, mark.impulse_n_s)


def marked_limits(events: Sequence[Event], marks: Sequence[Mark], timeline: Timeline) -> list[Event]:
    """The bag's events with the marks file's starts and stops."""
    limits = [_event(m, timeline.stamp(m.time_s or 0, f"the mark {m.kind} at")) for m in marks if m.kind in _LIMITS]
    if not limits:
        return list(events)
    if any(event.kind in _LIMITS for event in events):
        raise InputError("the bag has start and stop events of its own; take them out of the marks file")
    limits.sort(key=lambda event: (event.t_ns, event.kind == "start"))
    for before, after in pairwise(limits):
        if before.kind == after.kind:
            times = f"{timeline.time_s(before.t_ns):g} s and {timeline.time_s(after.t_ns):g} s"
            raise InputError(f"the marks file has two {after.kind} marks in a row, at {times}")
    ending = [Event(max(timeline.last_ns, limits[-1].t_ns), "stop", "stopped")] * (limits[-1].kind == "start")
    return [*events, *limits, *ending]


def with_marks(spans: list[Span], marks: Sequence[Mark], timeline: Timeline, start_of_data_ns: int) -> list[Span]:
    """An assurance holds from its episode's start, wherever in the episode it was marked."""
    added: list[list[Event]] = [[] for _ in spans]
    begins = [span.first_ns if span.event("start") else start_of_data_ns for span in spans]
    for mark in {(mark.kind, mark.bottle): mark for mark in marks if mark.time_s is None}.values():
        for events, begins_ns in zip(added, begins, strict=True):
            events.append(_event(mark, begins_ns))
    for mark in marks:
        if mark.time_s is None or mark.kind in _LIMITS:
            continue
        t_ns = timeline.stamp(mark.time_s, f"the mark {mark.kind} at")
        number = bisect_left(spans, min(t_ns, timeline.last_ns), key=lambda span: span.last_ns)
        if number == len(spans) or t_ns < spans[number].first_ns:
            raise InputError(f"the mark {mark.kind} at {mark.time_s:g} s lies in no episode")
        added[number].append(_event(mark, begins[number] if mark.kind in ASSURANCES else t_ns))
    return [replace(span, events=(*span.events, *more)) for span, more in zip(spans, added, strict=True)]


def _is_about_all(event: Event) -> bool:
    """Whether it speaks of a whole episode, or takes back something that does."""
    return (event.detail if event.kind == "retract" else event.kind) in (*ASSURANCES, "void")


def cut_by_hand(spans: list[Span], start_s: float | None, end_s: float | None, timeline: Timeline) -> tuple[Span, Span]:
    """The episode that overlaps the window most, and the same with the window's ends in place of its own."""
    first_ns = timeline.first_ns if start_s is None else timeline.stamp(start_s, "--start")
    beyond = end_s is None or timeline.time_s(timeline.last_ns) <= end_s < _EPOCH_S
    last_ns = timeline.last_ns if end_s is None or beyond else timeline.stamp(end_s, "--end")
    if first_ns >= last_ns:
        raise InputError(f"--start must come before the end, at {timeline.time_s(last_ns):g} s")
    whole = max(spans, key=lambda span: min(span.last_ns, last_ns) - max(span.first_ns, first_ns))
    start, stop = whole.event("start"), whole.event("stop")
    if start_s is not None:
        start = replace(start or Event(0, "start"), t_ns=first_ns)
    first_ns = start.t_ns if start and start.t_ns < last_ns else first_ns
    broke_off = beyond and whole.event("start") and not stop
    if not broke_off and not (stop and first_ns < stop.t_ns <= last_ns):
        stop = Event(last_ns, "stop", "stopped")
    last_ns = stop.t_ns if stop else min(last_ns, whole.last_ns)
    marks = [
        replace(event, t_ns=first_ns) if _is_about_all(event) and start else event
        for event in whole.events
        if event.kind not in _LIMITS and (_is_about_all(event) or first_ns <= event.t_ns <= last_ns)
    ]
    limits = [event for event in (start, stop) if event and first_ns <= event.t_ns <= last_ns]
    return whole, Span((*limits, *marks), first_ns, last_ns)
