"""Operations on sampled time series. Stamps are integer nanoseconds, so a clock's offset cannot change a result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.episode import Event, Floats, S, Stamps

Flags = NDArray[np.bool_]
NO_STAMPS: Stamps = np.empty(0, np.int64)
_CHUNK_ROWS = 4096


def ns(seconds: float) -> int:
    return round(seconds * 1e9)


def seconds(t_ns: Any) -> float:
    return int(t_ns) / 1e9


def until(series: S, end_ns: int) -> S:
    return series.rows(slice(int(np.searchsorted(series.t_ns, end_ns, side="right"))))


def longest_gap(t_ns: Stamps, end_ns: int) -> tuple[int, int]:
    """The start and length of the longest silence between time zero and ``end_ns``."""
    edges = np.concatenate([[0], t_ns, [end_ns]])
    lengths = np.diff(edges)
    longest = lengths.argmax()
    return int(edges[longest]), int(lengths[longest])


def is_whole(t_ns: Stamps, end_ns: int, max_gap_s: float) -> bool:
    return len(t_ns) > 0 and longest_gap(t_ns, end_ns)[1] <= ns(max_gap_s)


def spells(t_ns: Stamps, flags: Flags, max_gap_s: float, at_least_s: float = 0.0) -> list[tuple[int, int]]:
    """First and last index of each run of true flags that lasts long enough. A gap in the data breaks a run."""
    joined = flags[1:] & flags[:-1] & (np.diff(t_ns) <= ns(max_gap_s))
    firsts = np.flatnonzero(flags & ~np.concatenate([[False], joined]))
    lasts = np.flatnonzero(flags & ~np.concatenate([joined, [False]]))
    long_enough = t_ns[lasts] - t_ns[firsts] >= ns(at_least_s)
    return list(zip(firsts[long_enough].tolist(), lasts[long_enough].tolist(), strict=True))


def latest(at_ns: Stamps, t_ns: Stamps, values: Floats, max_gap_s: float) -> Floats:
    """For each time, the last finite value reported by then; NaN where it is stale. Later data changes nothing."""
    known = np.isfinite(values)
    if not known.all():
        t_ns, values = t_ns[known], values[known]
    if not len(t_ns):
        return np.full(len(at_ns), np.nan)
    if np.array_equal(at_ns, t_ns):
        return values
    index = np.searchsorted(t_ns, at_ns, side="right") - 1
    return np.where((index >= 0) & (at_ns - t_ns[index] <= ns(max_gap_s)), values[index], np.nan)


def standing_in(marks: list[Event], t_ns: Stamps, end_ns: int, max_gap_s: float) -> list[Event]:
    """The referee's marks that count beside a sensor's record: those from before it began or after it broke off.

    A mark from the first moments of a silence is put off until that is a gap, so that no verdict rests on later data.
    """
    if not marks:
        return []
    edges = np.concatenate([[0], t_ns, [end_ns]])
    breaks = edges[:-1][np.diff(edges) > ns(max_gap_s)]
    counted = []
    for mark in marks:
        if not len(t_ns) or mark.t_ns < t_ns[0]:
            counted.append(mark)
        elif len(breaks) and mark.t_ns >= breaks[0]:
            counted.append(replace(mark, t_ns=max(mark.t_ns, int(breaks[0]) + ns(max_gap_s) + 1)))
    return counted


def tilt_cosine(quat_xyzw: Floats, up: Sequence[float] = (0.0, 0.0, 1.0)) -> Floats:
    """The cosine of the angle between the vertical and a unit vector fixed in each body; NaN with no orientation."""
    cosine = np.empty(len(quat_xyzw))
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        for rows in chunks(len(cosine)):
            x, y, z, w = np.ascontiguousarray(quat_xyzw[rows].T)
            xy, zw = x * x + y * y, z * z + w * w
            cosine[rows] = (2 * up[0] * (x * z - w * y) + 2 * up[1] * (y * z + w * x) + up[2] * (zw - xy)) / (xy + zw)
    return cosine


def has_orientation(quat_xyzw: Floats) -> Flags:
    """Trackers of position alone leave the quaternion zero or NaN."""
    squared = np.einsum("ij,ij->i", quat_xyzw, quat_xyzw)
    return np.asarray((squared > 1e-6) & (squared < 1e6))


def chunks(count: int) -> list[slice]:
    """Runs of rows whose temporaries fit the processor's cache, which halves the time of a long recording."""
    return [slice(first, first + _CHUNK_ROWS) for first in range(0, count, _CHUNK_ROWS)]
