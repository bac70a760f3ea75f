"""A body's poses from tf."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dogbench.bags.collector import Stream
from dogbench.episode.episode import Floats, Poses
from dogbench.errors import InputError
from dogbench.task.files import choices

BASE_FRAMES = ("base_link", "base", "body", "trunk", "base_footprint")
# Above odom a localiser corrects in steps, which would be read as jerk.
_SMOOTH_FRAME = "odom"


def _composed(outer: tuple[Floats, Floats], inner: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    (position, quat), (offset, turn) = outer, inner
    axis, w, other, other_w = quat[:, :3], quat[:, 3:], turn[:, :3], turn[:, 3:]
    twice = 2 * np.cross(axis, offset)
    product = [w * other + other_w * axis + np.cross(axis, other), w * other_w - (axis * other).sum(1, keepdims=True)]
    return position + offset + w * twice + np.cross(axis, twice), np.hstack(product)


def _chain(links: Mapping[tuple[str, str], Stream], child: str, parent: str | None, role: str) -> list[Stream]:
    """From the child upwards. A frame with two parents takes the one that it has most often."""
    above = {below: (up, stream) for (up, below), stream in sorted(links.items(), key=lambda item: len(item[1].series))}
    chain, visited = [], [child]
    while visited[-1] in above and visited[-1] != parent:
        up, stream = above[visited[-1]]
        if up in visited:
            raise InputError(f"{role}: the tf frames above {child!r} form a loop")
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
    """At the times of the chain's busiest link, each other link at its latest value. ``None`` if no link moves."""
    links = {key: stream.rows(slice(-1, None)) for key, stream in fixed.items()} | dict(moving)
    child = _child(links, frames, role)
    chain = _chain(links, child, frames[0] if len(frames) == 2 else None, role) if child else []
    # A fixed link is often broadcast again and again, faster than the one that matters.
    changing = [s for s in chain if any(np.ptp(column, axis=0).any() for column in _pose(s.series))]
    clock = max(changing or chain, key=lambda stream: len(stream.series), default=None)
    if clock is None or len(clock.series) < 2:
        return None
    t_ns, pose = clock.series.t_ns, None
    for stream in chain:
        link = stream.series
        if stream is not clock:
            order = np.argsort(link.t_ns, kind="stable")
            link = link.rows(order[np.maximum(np.searchsorted(link.t_ns[order], t_ns, side="right") - 1, 0)])
        with np.errstate(invalid="ignore", over="ignore"):
            pose = _pose(link) if pose is None else _composed(_pose(link), pose)
    top: Any = chain[-1].series
    assert pose
    return Stream(Poses(t_ns, *pose, top.frame), clock.log_ns, clock.places)


def _pose(poses: Any) -> tuple[Floats, Floats]:
    return poses.position_m, poses.quat_xyzw
