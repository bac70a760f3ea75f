"""What the robot ran into, and whether that amounts to a crash."""

from dataclasses import dataclass

import numpy as np

from dogbench.episode.episode import Episode
from dogbench.scoring.series import is_whole


@dataclass(frozen=True)
class Crash:
    t_ns: int
    evidence: str


@dataclass(frozen=True)
class Collisions:
    impulse_n_s: float | None
    peak_force_n: float | None
    crash: Crash | None


def find_collisions(episode: Episode, end_ns: int) -> Collisions:
    rules, contacts = episode.setup.rules, episode.contacts
    limit = rules.limits.collision_impulse_n_s
    too_hard = f"the collision impulse passed {limit:g} N·s"
    crashes = [Crash(mark.t_ns, "the referee marked a crash") for mark in episode.marks("crashed")]
    impulse = peak = None
    if contacts:
        sensed = np.isfinite(contacts.collision_n_s)
        total = np.cumsum(np.where(sensed, np.abs(contacts.collision_n_s), 0.0))
        for flags, evidence in ((contacts.person_n_s > 0, "the robot ran into a person"), (total > limit, too_hard)):
            crashes += [Crash(int(t_ns), f"{evidence} (contacts)") for t_ns in contacts.t_ns[flags][:1]]
        if is_whole(contacts.t_ns[sensed], end_ns, rules.data.max_gap_s) and "contacts" not in episode.lost:
            peaks = contacts.peak_collision_force_n[np.isfinite(contacts.peak_collision_force_n)]
            impulse, peak = float(total[-1]), float(peaks.max()) if len(peaks) else None
    if impulse is None and episode.marks("collision", "no_collision"):
        hits = episode.marks("collision")
        total = np.cumsum([0.0, *(hit.impulse_n_s if hit.impulse_n_s > 0 else 0.0 for hit in hits)])
        crashes += [Crash(hits[at - 1].t_ns, f"{too_hard} (referee)") for at in np.flatnonzero(total > limit)]
        if all(0 < hit.impulse_n_s < np.inf for hit in hits):
            impulse = float(total[-1])
    return Collisions(impulse, peak, min(crashes, key=lambda crash: crash.t_ns, default=None))
