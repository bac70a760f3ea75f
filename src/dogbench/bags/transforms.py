"""A body's poses from tf."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.bags.collector import Stream
from dogbench.episode.episode import Floats, Poses, Series, Stamps
from dogbench.errors import InputError
from dogbench.task.files import choices

BASE_FRAMES = ("base_link", "base", "body", "trunk", "base_footprint")
# Above odom a localiser corrects in steps, which would be read as jerk.
_SMOOTH_FRAME = "odom"
_GAP_NS = 500_000_000
_GAP_PERIODS = 5
_MAX_LINKS = 100


def _composed(outer: tuple[Floats, Floats], inner: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    (position, quat), (offset, turn) = outer, inner
    axis, w, other, other_w = quat[:, :3], quat[:, 3:], turn[:, :3], turn[:, 3:]
    twice = 2 * np.cross(axis, offset)
    product = [w * other + other_w * axis + np.cross(axis, other), w * other_w - (axis * other).sum(1, keepdims=True)]
    return position + offset + w * twice + np.cross(axis, twice), np.hstack(product)


def _chain(links: Mapping[tuple[str, str], Stream], child: str, parent: str | None, role: str) -> list[Stream]:
    """From the child upwards. A frame with two parents takes the one that it has most often."""
    above = {below: (up, stream) for (up, below), stream in sorted(links.items(), key=lambda item: len(item[1].series))}
    chain, visited = list[Stream](), [child]
    while visited[-1] in above and visited[-1] != parent:
        up, stream = above[visited[-1]]
        if up in visited:
            raise InputError(f"{role}: the tf frames above {child!r} form a loop")
        if len(chain) == _MAX_LINKS:
            raise InputError(f"{role}: the tf chain above {child!r} is longer than the limit of {_MAX_LINKS} links")
        chain.append(stream)
        visited.append(up)
        if parent is None and role == "base" and up.rpartition("/")[2] == _SMOOTH_FRAME:
            break
    if parent is not None and parent not in visited[1:]:
        raise InputError(f"{role}: tf has no frame {parent!r} above {child!r}; {choices(parent, visited[1:])}")
    return chain


def _child(links: Mapping[tuple[str, str], Stream], frames: tuple[str, ...], role: str) -> str | None:
    children = sorted({below for _, below in links})
    if frames:
        if frames[-1] not in children:
            raise InputError(f"{role}: tf has no frame {frames[-1]!r} with a parent; {choices(frames[-1], children)}")
        return frames[-1]
    if role != "base":
        raise InputError(f"{role}: name its tf frame, as in {role}=/tf:FRAME (valid: {', '.join(children)})")
    for name in BASE_FRAMES:
        found = [child for child in children if child.rpartition("/")[2] == name]
        if len(found) > 1:
            raise InputError(
                f"base could be the tf frame {' or '.join(found)}; choose as in --topic base=/tf:{found[0]}"
            )
        if found:
            return found[0]
    return None


def poses_from_tf(
    moving: Mapping[Any, Stream], fixed: Mapping[Any, Stream], frames: tuple[str, ...], role: str
) -> Stream | None:
    """At the times of the chain's busiest link, with the others interpolated. ``None`` if no link moves."""
    links = {key: stream.rows(slice(-1, None)) for key, stream in fixed.items()} | dict(moving)
    child = _child(links, frames, role)
    chain = _chain(links, child, frames[0] if len(frames) == 2 else None, role) if child else []
    # A fixed link is often broadcast again and again, faster than the one that matters.
    changing = [stream for stream in chain if _changes(stream)]
    busiest = max(changing or chain, key=lambda stream: len(stream.series), default=None)
    if busiest is None or len(busiest.series) < 2:
        return None
    clock = busiest
    for stream in changing:
        clock = clock if stream is busiest else clock.rows(_heard_at(clock.series.t_ns, stream.series.t_ns))
    t_ns, pose = clock.series.t_ns, None
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        for stream in chain:
            link = _pose(clock.series) if stream is busiest else _at(t_ns, stream.series)
            pose = link if pose is None else _composed(link, pose)
    top: Any = chain[-1].series
    assert pose
    return Stream(Poses(t_ns, *pose, top.frame), clock.log_ns, clock.places, clock.topic) if len(t_ns) else None


def _changes(stream: Stream) -> bool:
    return len(stream.series) > 1 and any((column != column[0]).any() for column in _pose(stream.series))


def _heard_at(at_ns: Stamps, t_ns: Stamps) -> NDArray[np.bool_]:
    """Where a link is not in a gap, across which it would seem to stand still or to glide."""
    t_ns = np.sort(t_ns)
    gap_ns = max(_GAP_NS, _GAP_PERIODS * np.median(np.diff(t_ns)))
    before = t_ns[np.maximum(np.searchsorted(t_ns, at_ns, side="right") - 1, 0)]
    after = t_ns[np.minimum(np.searchsorted(t_ns, at_ns), len(t_ns) - 1)]
    return np.asarray(np.maximum(after, at_ns) - np.minimum(before, at_ns) <= gap_ns)


def _at(at_ns: Stamps, link: Series) -> tuple[Floats, Floats]:
    """Holding a slower link's last value would turn its motion into steps, and those into jerk."""
    link = link.rows(np.argsort(link.t_ns, kind="stable"))
    (position, quat), t_ns = _pose(link), link.t_ns
    place = np.interp(at_ns - t_ns[0], t_ns - t_ns[0], np.arange(len(t_ns)))
    before, after, share = np.floor(place).astype(int), np.ceil(place).astype(int), place[:, None] % 1
    same_side = np.where((quat[before] * quat[after]).sum(1, keepdims=True) < 0, -1, 1)
    turn = (1 - share) * quat[before] + share * same_side * quat[after]
    shift = position[before] + share * (position[after] - position[before])
    return shift, turn / np.linalg.norm(turn, axis=1, keepdims=True)


def _pose(poses: Any) -> tuple[Floats, Floats]:
    return poses.position_m, poses.quat_xyzw
