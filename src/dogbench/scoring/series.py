"""Operations on sampled time series. Stamps are integer nanoseconds, so a clock's offset cannot change a result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.episode import Floats, S, Stamps

Flags = NDArray[np.bool_]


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


def sampled_at(at_ns: Stamps, t_ns: Stamps, values: Floats, max_gap_s: float) -> Floats:
    """For each time, the value that first reports on it (or the last of all); NaN where none is near."""
    known = np.isfinite(values)
    t_ns, values = t_ns[known], values[known]
    if not len(t_ns):
        return np.full(len(at_ns), np.nan)
    index = np.minimum(np.searchsorted(t_ns, at_ns), len(t_ns) - 1)
    return np.where(np.abs(t_ns[index] - at_ns) <= ns(max_gap_s), values[index], np.nan)


def upright_cosine(quat_xyzw: Floats) -> Floats:
    """The cosine of the angle between each body's z axis and the vertical."""
    return up_in_body(quat_xyzw)[:, 2]


def up_in_body(quat_xyzw: Floats) -> Floats:
    """The vertical (n, 3) in each body's own axes; it does not depend on heading."""
    x, y, z, w = np.ascontiguousarray(quat_xyzw.T)
    xy, zw = x * x + y * y, z * z + w * w
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray((np.array([2 * (x * z - w * y), 2 * (y * z + w * x), zw - xy]) / (xy + zw)).T)
