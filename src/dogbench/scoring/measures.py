"""The physical quantities of a judged episode. What the data cannot give is ``None``, with a note that says why."""

import math

import numpy as np

from dogbench.episode.episode import Episode
from dogbench.episode.result import Measures
from dogbench.scoring.align import began_at, cut
from dogbench.scoring.energy import energy_j
from dogbench.scoring.motion import Walk, walk_of
from dogbench.scoring.series import is_whole, longest_gap, seconds
from dogbench.scoring.verdict import Findings
from dogbench.task.frames import GRAVITY_M_S2
from dogbench.task.tour import ideal_path_m

_SLOWEST_PERIOD_S = 2.0
# What an arm might save on the ideal path beyond its working reach, and how far it might move a bottle with no step.
_STRETCH_M, _LONGEST_SWING_M = 0.8, 2.0


def _walk(episode: Episode, end_ns: int, notes: list[str]) -> Walk | None:
    base, rules = episode.base, episode.setup.rules
    if not base or len(base) < 2:
        notes.append(f"no path or jerk: {'there is only one base pose' if base else 'there are no base poses'}")
        return None
    # Slow poses cut corners, so they give a path only where no score rests on it.
    period_s = 0.0 if episode.setup.scene else min(float(np.median(np.diff(base.t_ns))) / 1e9, _SLOWEST_PERIOD_S)
    if is_whole(base.t_ns, end_ns, max(rules.data.max_gap_s, 2.5 * period_s)):
        return walk_of(base, rules.motion)
    at_ns, length_ns = longest_gap(base.t_ns, end_ns)
    notes.append(f"no path or jerk: the base poses have a gap of {seconds(length_ns):.2f} s at {seconds(at_ns):.2f} s")
    return None


def _is_frozen(episode: Episode, walked_m: float, ideal_m: float | None) -> bool:
    """Whether the base poses show far too little walking for the delivery that took place."""
    if ideal_m is not None:
        return walked_m < (ideal_m - _STRETCH_M) / 2
    carried = (np.hypot(*(poses.position_m[-1] - poses.position_m[0])[:2]) for poses in episode.bottles.values())
    return not walked_m and max(carried, default=0.0) > _LONGEST_SWING_M


def _energy_j(episode: Episode, end_ns: int, walked: bool, notes: list[str]) -> float | None:
    energy, missing = energy_j(episode, end_ns)
    absent = [name for name in missing if not any(name in group.names for group in episode.joints)]
    names = absent or missing
    some = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    if energy == 0 and walked:
        cause = "efforts or velocities are all zero although the robot walked"
    elif energy is not None:
        return energy
    elif not episode.joints:
        cause = "no joint states"
    elif absent:
        cause = f"the joint states do not name {some}; a profile's joint_names maps other names"
    else:
        cause = f"effort or velocity is missing, or has a gap, for {some}"
    notes.append(f"no energy: {cause}")
    return None


def _ideal_path_m(episode: Episode, notes: list[str]) -> float | None:
    scene, robot, rules = episode.setup.scene, episode.setup.robot, episode.setup.rules
    if not (scene and robot):
        notes.append(f"no ideal path: it needs a {'robot' if scene else 'scene'} file")
        return None
    planned = [scene.robot_start_pose.position, *(bottle.position for bottle in scene.bottles)]
    tracks = [episode.base, *(episode.bottles.get(index) for index in range(len(scene.bottles)))]
    points = np.array([began_at(*body, rules.data.max_gap_s) for body in zip(tracks, planned, strict=True)])
    length = ideal_path_m(scene, robot, points[0], points[1:], rules.delivery.near_start_m)
    if math.isinf(length):
        notes.append(f"no ideal path: robot {robot.name!r} could not reach the bottle or its destination")
        return None
    return length


def _stages_s(found: Findings) -> dict[str, float]:
    grasps = [fate.grasped_ns for fate in found.fates if fate.grasped_ns is not None]
    rests = [fate.at_rest_ns for fate in found.fates if fate.at_rest_ns is not None]
    stages = {"fetch_s": min(grasps)} if grasps else {}
    if grasps and len(rests) == len(found.fates):
        stages["carry_s"] = max(rests) - min(grasps)
        scene = found.episode.setup.scene
        if found.done_ns is not None and scene and scene.success_conditions.robot_near_start:
            stages["return_s"] = found.done_ns - max(rests)
    return {name: seconds(length_ns) for name, length_ns in stages.items()}


def measure(found: Findings, delivered: bool) -> tuple[Measures, bool, list[str]]:
    """The measures, whether the base was sampled fast enough for its jerk to count, and the notes."""
    end_ns = found.done_ns if delivered and found.done_ns is not None else found.end_ns
    episode, notes = cut(found.episode, end_ns), list[str]()
    robot, min_rate_hz = episode.setup.robot, episode.setup.rules.data.min_rate_hz

    walk, ideal_m = _walk(episode, end_ns, notes), _ideal_path_m(episode, notes)
    if walk and delivered and _is_frozen(episode, walk.length_m, ideal_m):
        notes.append(f"no path or jerk: base poses that move {walk.length_m:.2f} m cannot be those of this delivery")
        walk = None
    jerk_counts = walk is not None and walk.rate_hz >= min_rate_hz
    if walk and not jerk_counts:
        notes.append(f"jerk is not scored: base poses at {walk.rate_hz:.1f} Hz hide it; it needs {min_rate_hz:g} Hz")
    energy = _energy_j(episode, end_ns, bool(walk and walk.length_m), notes)
    if not found.falls_seen:
        notes.append("no fall count: no unbroken record of attitude, height or trunk contact, and no referee's word")
    if found.collisions.impulse_n_s is None:
        notes.append("no collision impulse: no unbroken record of the body's contacts, and no referee's word")

    tilts = [fate.max_tilt_deg for fate in found.fates if fate.max_tilt_deg is not None]
    moved = robot and walk and walk.length_m and robot.mass_kg * GRAVITY_M_S2 * walk.length_m
    cost = energy / moved if energy is not None and moved else math.nan
    measures = Measures(
        duration_s=seconds(end_ns),
        path_length_m=walk.length_m if walk else None,
        ideal_path_m=ideal_m,
        mean_jerk_m_s3=walk.mean_jerk_m_s3 if walk else None,
        energy_j=energy,
        falls=len(found.falls) if found.falls_seen else None,
        collision_impulse_n_s=found.collisions.impulse_n_s,
        peak_collision_force_n=found.collisions.peak_force_n,
        max_bottle_tilt_deg=max(tilts, default=None),
        cost_of_transport=cost if math.isfinite(cost) else None,
        **_stages_s(found),
    )
    return measures, jerk_counts, notes
