"""Putting a robot's own stamps on the recorder's clock. Stamping on arrival would turn a link's stalls into jerk."""

from itertools import pairwise

import numpy as np

from dogbench.bags import clocks
from dogbench.bags.collector import Stream
from dogbench.bags.vendors import LOW_STATE, SPORT_STATE, SPOT_FEET, TICK_WRAP_NS
from dogbench.episode.episode import Stamps

_DRIFT = 500e-6  # the most by which NTP slews a clock, and five times a poor crystal's error


def has_robot_clock(stream: Stream) -> bool:
    return stream.topic.type in (LOW_STATE, SPORT_STATE)


def unwrapped(ticks_ns: Stamps) -> Stamps:
    """Counted on over each wrap, and from one wrap up, since a tick of zero is as good as any."""
    steps = (np.diff(ticks_ns) + TICK_WRAP_NS // 2) % TICK_WRAP_NS - TICK_WRAP_NS // 2
    return np.cumsum(np.append(ticks_ns[0] + TICK_WRAP_NS, steps))


def least_delays(t_ns: Stamps, log_ns: Stamps) -> Stamps:
    """The greatest offsets by which no message arrives before it was sent, and which drift only as clocks do."""
    lag_ns = log_ns - t_ns
    lag = (lag_ns - lag_ns[0]).astype(np.float64)  # small, so that a float holds every nanosecond
    slack = _DRIFT * (np.maximum.accumulate(t_ns) - t_ns[0])
    by_earlier = np.minimum.accumulate(lag - slack) + slack
    by_later = np.minimum.accumulate((lag + slack)[::-1])[::-1] - slack
    return np.asarray(lag_ns[0] + np.minimum(by_earlier, by_later).round().astype(np.int64))


def _fitted(stream: Stream, notes: list[str]) -> Stream:
    t_ns, log_ns = stream.series.t_ns, stream.log_ns
    set_forward = np.flatnonzero(np.diff(t_ns) > np.diff(log_ns).clip(0) + clocks.OTHER_CLOCK_NS) + 1
    parts = [slice(*ends) for ends in pairwise([0, *set_forward.tolist(), len(t_ns)])]
    mapped = t_ns + np.concatenate([least_delays(t_ns[part], log_ns[part]) for part in parts])
    if np.median(log_ns - mapped) <= clocks.OTHER_CLOCK_NS:
        return stream.stamped(mapped)
    notes.append(f"{stream.topic.name} was not recorded at the pace of its stamps; they count from its first message")
    return stream.stamped(t_ns - t_ns[0] + log_ns[0])


def from_vendor(stream: Stream, notes: list[str]) -> Stream:
    """A vendor's message on the recorder's clock, which needs no note. Any other stream is returned as it is."""
    if stream.topic.type == SPOT_FEET:
        return stream.stamped(stream.log_ns)
    if stream.topic.type == LOW_STATE:
        stream = stream.stamped(unwrapped(stream.series.t_ns))
    return _fitted(clocks.mended(stream, stream.topic.name, notes), notes) if has_robot_clock(stream) else stream


def beside_vendor(stream: Stream, is_expected: bool, notes: list[str]) -> Stream:
    """A mended stream keeps its stamps if they are the recorder's, give or take a delay."""
    offset_ns = float(np.median(stream.log_ns - stream.series.t_ns)) if stream.series else 0.0
    if has_robot_clock(stream) or abs(offset_ns) <= clocks.OTHER_CLOCK_NS:
        return stream
    if not is_expected:
        notes.append(clocks.shifted_note(stream.topic.name, offset_ns))
    return _fitted(stream, notes)
