"""Putting an episode's data in order, on its own clock and in the scene's frame."""

import cmath
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dogbench.episode.episode import Contacts, Episode, Floats, Poses, S, Series
from dogbench.errors import InputError
from dogbench.scoring.series import has_orientation, is_whole, ns, until
from dogbench.task.frames import SCENE_FRAME, yaw_of
from dogbench.task.objects import SceneObject

_FARTHEST_M = 1e8
_SUBSCRIBING_S = 2.0  # a recorder finds its topics one after another


def _each(episode: Episode, change: Callable[[Any], Any]) -> Episode:
    """Apply a change to every series, and drop those that it leaves empty."""

    def changed(series: Any) -> Any:
        return (change(series) or None) if series else None

    bottles = {index: changed(poses) for index, poses in episode.bottles.items()}
    return replace(
        episode,
        base=changed(episode.base),
        joints=tuple(filter(None, map(changed, episode.joints))),
        imu=changed(episode.imu),
        contacts=changed(episode.contacts),
        bottles={index: poses for index, poses in bottles.items() if poses},
    )


def _in_order(series: S) -> S:
    if isinstance(series, Poses):
        usable = np.abs(series.position_m) < _FARTHEST_M
        series = series if usable.all() else series.rows(np.asarray(usable.all(axis=1)))
    if (series.t_ns[1:] > series.t_ns[:-1]).all():
        return series
    if isinstance(series, Contacts):  # each row holds an impulse of its own
        return series.rows(np.argsort(series.t_ns, kind="stable"))
    return series.rows(np.unique(series.t_ns, return_index=True)[1])


def _oriented(poses: Poses) -> Poses:
    known = has_orientation(poses.quat_xyzw)
    return poses if known.all() else poses.rows(known)


def implied_start_ns(base_ns: int | None, bottle_ns: int | None, otherwise_ns: int) -> int:
    """Without a start event: at the first base pose, unless the bottle shows that a part of the walk is missing."""
    if base_ns is None or (bottle_ns is not None and base_ns - bottle_ns > ns(_SUBSCRIBING_S)):
        return otherwise_ns if bottle_ns is None else bottle_ns
    return base_ns


def from_start(episode: Episode, until_ns: int | None = None) -> tuple[Episode, int]:
    """The episode with time zero at its start, up to its stop or, without one, its last data; and that time."""
    # Nothing can be said of a bottle's foot or tilt without its orientation.
    bottles = {index: _oriented(poses) for index, poses in episode.bottles.items()}
    episode = _each(replace(episode, bottles=bottles), _in_order)
    episode = episode if until_ns is None else cut(episode, until_ns)
    poses: list[Series] = [series for series in (episode.base, *episode.bottles.values()) if series]
    streams = poses or [series for series in (*episode.joints, episode.imu, episode.contacts) if series]
    events = sorted(episode.events, key=lambda event: event.t_ns)
    starts = [event.t_ns for event in events if event.kind == "start"]
    base_ns, bottle_ns = (int(poses.t_ns[0]) if poses else None for poses in (episode.base, episode.bottles.get(0)))
    earliest_ns = [*(int(series.t_ns[0]) for series in streams), *(event.t_ns for event in events), 0][0]
    start_ns = starts[0] if starts else implied_start_ns(base_ns, bottle_ns, earliest_ns)
    events = [replace(event, t_ns=event.t_ns - start_ns) for event in events if event.t_ns >= start_ns]

    def rebased(series: S) -> S:
        series = series.rows(slice(int(np.searchsorted(series.t_ns, start_ns)), None))
        return replace(series, t_ns=series.t_ns - start_ns)

    stops = [event.t_ns for event in events if event.kind == "stop"]
    last_ns = max([0, *(int(series.t_ns[-1]) - start_ns for series in streams), *(event.t_ns for event in events)])
    end_ns = stops[0] if stops else last_ns
    return cut(replace(_each(episode, rebased), events=tuple(events)), end_ns), end_ns


def cut(episode: Episode, end_ns: int) -> Episode:
    events = tuple(event for event in episode.events if event.t_ns <= end_ns)
    return replace(_each(episode, lambda series: until(series, end_ns)), events=events)


def began_at(poses: Poses | None, planned_m: Sequence[float], max_gap_s: float) -> Floats:
    """Where (2,) a body was seen to begin, or else where the scene puts it."""
    return np.asarray(poses.position_m[0, :2] if poses and poses.t_ns[0] <= ns(max_gap_s) else planned_m[:2])


def _moved(poses: Poses, yaw_rad: float, shift: complex, rise_m: float, frame: str) -> Poses:
    x, y, z = poses.position_m.T
    planar = (x + 1j * y) * cmath.rect(1, yaw_rad) + shift
    half = cmath.rect(1, yaw_rad / 2)
    qx, qy, qz, qw = np.where(has_orientation(poses.quat_xyzw), poses.quat_xyzw.T, np.nan)
    tip, spin = (qx + 1j * qy) * half, (qw + 1j * qz) * half
    position, quat = [planar.real, planar.imag, z + rise_m], [tip.real, tip.imag, spin.imag, spin.real]
    return Poses(poses.t_ns, np.array(position).T, np.array(quat).T, frame)


def in_scene(episode: Episode) -> Episode:
    """Poses in the scene's coordinates. Only those whose heights are the scene's too end up in frame ``map``."""
    scene, base, notes = episode.setup.scene, episode.base, list(episode.notes)
    moves = {
        name: (frame.yaw, complex(*frame.position[:2]), frame.position[2], SCENE_FRAME)
        for name, frame in episode.setup.profile.level_frames.items()
    }
    if scene and base and base.frame != SCENE_FRAME and base.frame not in moves:
        start = scene.robot_start_pose
        turn = start.yaw_rad - (yaw_of(base.quat_xyzw[0]) if has_orientation(base.quat_xyzw[:1])[0] else 0.0)
        shift = complex(*start.position[:2]) - complex(*base.position_m[0, :2]) * cmath.rect(1, turn)
        moves[base.frame] = (turn, shift, 0.0, base.frame)
        notes.append(f"assumed that the first base pose in frame {base.frame!r} is the scene's start pose")

    def placed(series: Any) -> Any:
        return _moved(series, *moves[series.frame]) if isinstance(series, Poses) and series.frame in moves else series

    episode = replace(_each(episode, placed), notes=tuple(notes))
    _check_bottles_begin_at_source(episode)
    return episode


def _untouched(episode: Episode, bottle: SceneObject, at_ns: int) -> bool:
    """Whether the robot cannot have moved the bottle by that time."""
    base, robot, rules = episode.base and until(episode.base, at_ns), episode.setup.robot, episode.setup.rules.data
    if at_ns <= ns(rules.max_gap_s):
        return True
    if not (base and robot and is_whole(base.t_ns, at_ns, rules.max_gap_s)):
        return False
    return bool(np.hypot(*(base.position_m - bottle.position).T[:2]).min() > robot.full_reach_m + rules.near_source_m)


def _check_bottles_begin_at_source(episode: Episode) -> None:
    scene, rules = episode.setup.scene, episode.setup.rules.data
    if scene is None:
        return
    for index, delivery in enumerate(scene.deliveries):
        poses = episode.bottles.get(index)
        if poses is None or not _untouched(episode, scene.bottles[index], int(poses.t_ns[0])):
            continue
        name = str(scene.source_of(delivery.bottle))
        (x, y, z), height_m = poses.position_m[0], scene.objects[delivery.bottle].position[2]
        if not scene.objects[name].covers(x, y, rules.near_source_m) or abs(z - height_m) > rules.near_source_m:
            raise InputError(
                f"{delivery.bottle!r} begins at ({x:.2f}, {y:.2f}, {z:.2f}) in frame {poses.frame!r}, not near the top "
                f"of {name!r}: the frames disagree, or the scene is another; a profile's 'frames' gives the transform"
            )
