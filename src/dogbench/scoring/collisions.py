"""What the robot ran into, and whether that amounts to a crash."""

from dataclasses import dataclass

import numpy as np

from dogbench.episode.episode import Episode, Floats, Stamps
from dogbench.scoring.series import NO_STAMPS, is_whole, standing_in

_HARDEST_N_S = 1e12  # keeps the sum of absurd readings finite


@dataclass(frozen=True)
class Crash:
    t_ns: int
    evidence: str
    by_impulse: bool = False


@dataclass(frozen=True)
class Collisions:
    impulse_n_s: float | None
    peak_force_n: float | None
    crash: Crash | None


def _sensed(episode: Episode) -> tuple[Stamps, Floats]:
    if not (contacts := episode.contacts):
        return NO_STAMPS, np.empty(0)
    known = np.isfinite(contacts.collision_n_s)
    return contacts.t_ns[known], np.minimum(np.abs(contacts.collision_n_s[known]), _HARDEST_N_S)


def find_collisions(episode: Episode, end_ns: int) -> Collisions:
    rules, contacts = episode.setup.rules, episode.contacts
    limit, max_gap_s = rules.limits.collision_impulse_n_s, rules.data.max_gap_s
    t_ns, sensed = _sensed(episode)
    unbroken = is_whole(t_ns, end_ns, max_gap_s) and "contacts" not in episode.lost
    words = [] if unbroken else standing_in(episode.marks("collision", "no_collision"), t_ns, end_ns, max_gap_s)
    hits = [mark for mark in words if mark.kind == "collision"]
    called = np.array([min(hit.impulse_n_s, _HARDEST_N_S) if hit.impulse_n_s > 0 else 0.0 for hit in hits])

    crashes = [Crash(mark.t_ns, "the referee marked a crash") for mark in episode.marks("crashed")]
    if contacts:
        touches = contacts.t_ns[contacts.person_n_s > 0]
        crashes += [Crash(int(at_ns), "the robot ran into a person (contacts)") for at_ns in touches[:1]]
    hits_ns = np.array([hit.t_ns for hit in hits], np.int64)
    for source, times, impulses in (("contacts", t_ns, sensed), ("referee", hits_ns, called)):
        too_hard = f"the collision impulse passed {limit:g} N·s ({source})"
        crashes += [Crash(int(at_ns), too_hard, by_impulse=True) for at_ns in times[np.cumsum(impulses) > limit][:1]]

    impulse = peak = None
    if contacts and unbroken:
        peaks = contacts.peak_collision_force_n[np.isfinite(contacts.peak_collision_force_n)]
        impulse, peak = float(sensed.sum()), float(peaks.max()) if len(peaks) else None
    elif words and called.all():
        # The two may have counted the same hit, but neither can take back what the other saw.
        impulse = float(max(called.sum(), sensed.sum()))
    return Collisions(impulse, peak, min(crashes, key=lambda crash: crash.t_ns, default=None))
