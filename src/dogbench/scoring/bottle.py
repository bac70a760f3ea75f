"""What became of one bottle: grasped, delivered, dropped, or why it does not count."""

from dataclasses import dataclass, replace

import numpy as np

from dogbench.episode.episode import Episode, Event
from dogbench.scoring.align import cut
from dogbench.scoring.series import NO_STAMPS, is_whole, ns, seconds, spells, standing_in
from dogbench.scoring.track import FLOOR, Track, track_of
from dogbench.task.profile import bottle_roles
from dogbench.task.rules import Rules
from dogbench.task.scene import Scene

BOTTLE_MARKS = ("grasped", "delivered", "not_delivered", "dropped")
_REST_CHECKS = 8
_STILLEST_M = 0.001
_TOPPLED_DEG = 45
_UNSEEN = "was out of sight when it mattered: its poses have gaps"


@dataclass(frozen=True)
class Fate:
    """``seen`` says that the evidence settles the delivery, and ``grasp_seen`` the grasp, either way."""

    seen: bool = False
    grasp_seen: bool = False
    grasped_ns: int | None = None
    at_rest_ns: int | None = None
    confirmed_ns: int | None = None
    dropped_ns: int | None = None
    max_tilt_deg: float | None = None
    evidence: str = ""
    shortfall: str = "was not seen"


def _how_it_arrived(track: Track, grasps: list[tuple[int, int]], by: int, rules: Rules) -> str | None:
    """``None`` if the bottle was carried from its last support to the destination, where it is at index ``by``."""
    elsewhere = np.flatnonzero(~track.clear[:by] & ~track.on_destination[:by])
    left = int(elsewhere[-1]) if len(elsewhere) else 0
    landed = left + int(track.on_destination[left : by + 1].argmax())
    carries = [last for first, last in grasps if left <= first < landed]
    unseen = np.diff(track.poses.t_ns[carries[-1] if carries else left : landed + 1]) > ns(rules.data.max_gap_s)
    if unseen.any() or not landed:
        return _UNSEEN
    if not carries:
        flew = track.clear[left:landed].any()
        return "was thrown or knocked there, not carried" if flew else "was pushed or slid there, not carried"
    # Up to the last pose in the air, so that a slow recorder's final step is not taken for a drop.
    position = track.poses.position_m
    if np.linalg.norm(position[max(landed - 1, carries[-1])] - position[carries[-1]]) > rules.delivery.let_go_m:
        return "was thrown or let fall there, not set down"
    return None


def _first_rest(track: Track, first: int, last: int, rules: Rules) -> tuple[int, int] | None:
    """The earliest stretch of the required length between two indices in which the bottle does not move."""
    t_ns, position = track.poses.t_ns[first : last + 1], track.poses.position_m[first : last + 1]
    stand_ns = ns(rules.delivery.stand_s)
    starts = np.flatnonzero(t_ns + stand_ns <= t_ns[-1])
    for check in range(_REST_CHECKS, 0, -1):
        later = np.searchsorted(t_ns, t_ns[starts] + stand_ns * check // _REST_CHECKS)
        starts = starts[np.linalg.norm(position[later] - position[starts], axis=1) <= rules.delivery.rest_m]
    if not len(starts):
        return None
    return first + int(starts[0]), first + int(np.searchsorted(t_ns, t_ns[starts[0]] + stand_ns))


def _came_to_rest(track: Track, first: int, last: int, rules: Rules) -> int:
    """The index from which it stays at the place where it then stands, to within that place's own noise."""
    position = track.poses.position_m[: last + 1]
    middle = (first + last) // 2
    distance = np.linalg.norm(position - np.median(position[middle:], axis=0), axis=1)
    tolerance = min(rules.delivery.rest_m, max(_STILLEST_M, 2 * distance[middle:].max()))
    moving = np.flatnonzero((distance[:middle] > tolerance) | ~track.on_destination[:middle])
    return int(moving[-1]) + 1 if len(moving) else 0


def _shortfall(track: Track, scene: Scene, grasps: list[tuple[int, int]], inside: bool, rules: Rules) -> str:
    """Why the bottle, as it was last seen, is not delivered."""
    if track.on_destination[-1]:
        faults = {
            "overhangs the destination's edge": not inside,
            f"is tilted {track.tilt_deg[-1]:.0f}° on the destination": track.tilt_deg[-1] > rules.delivery.tilt_deg,
            "is on the destination but still held": track.gripped[-1],
        }
        arrival = _how_it_arrived(track, grasps, len(track.poses) - 1, rules)
        waiting = f"has not stood still and released on the destination for {rules.delivery.stand_s:g} s"
        return next((fault for fault, holds in faults.items() if holds), arrival or waiting)
    if track.clear[-1]:
        return "is still held" if track.held[-1] else "is in the air, not held"
    place = "the floor" if track.support[-1] == FLOOR else repr(list(scene.obstacles)[track.support[-1]])
    return f"is on {place}" if grasps else f"was never grasped and is on {place}"


def _from_poses(episode: Episode, scene: Scene, index: int, end_ns: int) -> Fate:
    rules, track = episode.setup.rules, track_of(episode, scene, index)
    t_ns, max_gap_s = track.poses.t_ns, rules.data.max_gap_s
    whole = is_whole(t_ns, end_ns, max_gap_s)
    grasps = spells(t_ns, track.held, max_gap_s, rules.grasp.hold_s)
    fate = Fate(
        grasp_seen=whole or bool(grasps),
        grasped_ns=int(t_ns[grasps[0][0]]) if grasps else None,
        max_tilt_deg=float(track.tilt_deg.max()),
        evidence=track.evidence(len(t_ns) - 1),
    )

    inside = scene.destinations[index].covers(*track.poses.position_m.T[:2])
    upright = track.tilt_deg <= rules.delivery.tilt_deg
    placed = track.on_destination & inside & upright & ~track.gripped
    for first, last in spells(t_ns, placed, max_gap_s, rules.delivery.stand_s):
        if _how_it_arrived(track, grasps, first, rules) is None and (rest := _first_rest(track, first, last, rules)):
            return replace(
                fate,
                seen=True,
                at_rest_ns=int(t_ns[_came_to_rest(track, *rest, rules)]),
                confirmed_ns=int(t_ns[rest[1]]),
                max_tilt_deg=float(track.tilt_deg[: rest[1] + 1].max()),
                evidence=track.evidence(rest[1]),
            )

    # A gap excuses nothing that was seen to go wrong.
    may_stand = placed[-1] and _how_it_arrived(track, grasps, len(t_ns) - 1, rules) in (None, _UNSEEN)
    if (may_stand and not whole) or end_ns - t_ns[-1] > ns(max_gap_s):
        return replace(fate, shortfall=_UNSEEN)
    # Nor is it the robot's fault if the recording was ended on other evidence or rules, or lost its last poses.
    ended_for_it = any(stop.cause == "judged" for stop in episode.marks("stop"))
    if may_stand and (ended_for_it or bottle_roles(index + 1)[index] in episode.lost):
        return replace(fate, shortfall="stands on the destination, but its record ends before that is confirmed")
    fallen = ~track.clear & ((track.support == FLOOR) | (track.tilt_deg > _TOPPLED_DEG))
    dropped_ns = int(t_ns[spells(t_ns, fallen, max_gap_s)[-1][0]]) if fallen[-1] and not track.gripped[-1] else None
    shortfall = _shortfall(track, scene, grasps, bool(inside[-1]), rules)
    return replace(fate, seen=True, dropped_ns=dropped_ns, shortfall=shortfall)


def _sensed(episode: Episode, scene: Scene, index: int, end_ns: int) -> Fate:
    return _from_poses(episode, scene, index, end_ns) if index in episode.bottles else Fate()


def _with_marks(fate: Fate, marks: list[Event]) -> Fate:
    """A referee stands in for whatever the poses leave open."""
    if not marks:
        return fate
    marks = [mark for mark in marks if mark.kind != "not_delivered"]  # it only says that the others are all there is
    grasps = [mark.t_ns for mark in marks if mark.kind != "dropped"]
    if not fate.grasp_seen:
        fate = replace(fate, grasp_seen=True, grasped_ns=grasps[0] if grasps else None)
    if fate.seen:
        return fate
    fate = replace(fate, seen=True, evidence="referee")
    if not marks:
        return replace(fate, shortfall="was marked as not delivered")
    last = marks[-1]
    if last.kind == "delivered":
        return replace(fate, at_rest_ns=last.t_ns, confirmed_ns=last.t_ns)
    if last.kind == "dropped":
        return replace(fate, dropped_ns=last.t_ns, shortfall="was marked as dropped")
    return replace(fate, shortfall=f"was marked as grasped at {seconds(last.t_ns):.2f} s, and never as delivered")


def _fate_of(episode: Episode, scene: Scene, index: int, end_ns: int) -> Fate:
    marks = [mark for mark in episode.marks(*BOTTLE_MARKS) if mark.bottle == index]
    stages = [mark for mark in marks if mark.kind != "delivered"]
    t_ns = episode.bottles[index].t_ns if index in episode.bottles else NO_STAMPS
    calls = [mark for mark in marks if mark.kind == "delivered"]
    # Each call is weighed against the poses up to then, because the episode may end there.
    for call in standing_in(calls, t_ns, end_ns, episode.setup.rules.data.max_gap_s):
        then = _sensed(cut(episode, call.t_ns), scene, index, call.t_ns)
        if not then.seen:
            return _with_marks(then, [*(mark for mark in stages if mark.t_ns <= call.t_ns), call])
    fate = _sensed(episode, scene, index, end_ns)
    return fate if fate.confirmed_ns is not None else _with_marks(fate, stages)


def _in_turn(fate: Fate, later: dict[str, Fate]) -> Fate:
    """A referee's delivery is taken to be in turn, because a ruling's stamp is not the time of the event."""
    if fate.confirmed_ns is None or fate.evidence == "referee":
        return fate
    for name, other in later.items():
        if other.confirmed_ns is not None and other.confirmed_ns < fate.confirmed_ns:
            return replace(fate, at_rest_ns=None, confirmed_ns=None, shortfall=f"came out of order, after {name!r}")
    return fate


def fates_of(episode: Episode, scene: Scene, end_ns: int) -> tuple[Fate, ...]:
    """In the order of the deliveries. One may be skipped, but then it can no longer be made."""
    fates = [(delivery.bottle, _fate_of(episode, scene, at, end_ns)) for at, delivery in enumerate(scene.deliveries)]
    return tuple(_in_turn(fate, dict(fates[at + 1 :])) for at, (_, fate) in enumerate(fates))
