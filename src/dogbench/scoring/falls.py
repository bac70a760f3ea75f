"""When the robot fell, and whether it got up again."""

from dataclasses import dataclass

import numpy as np

from dogbench.episode.episode import Episode, Stamps
from dogbench.scoring.posture import Sign, signs_of
from dogbench.scoring.series import NO_STAMPS, Flags, is_whole, ns, standing_in


@dataclass(frozen=True)
class Fall:
    t_ns: int
    evidence: str
    got_up: bool


def _merged(times: list[Stamps]) -> Stamps:
    return np.sort(np.concatenate([NO_STAMPS, *times]), kind="stable")


def _lying_on_command(episode: Episode, t_ns: Stamps) -> Flags:
    marks = episode.marks("lie_down", "stand_up")
    lying = np.array([False, *(mark.kind == "lie_down" for mark in marks)])
    return np.asarray(lying[np.searchsorted([mark.t_ns for mark in marks], t_ns, side="right")])


def _sensed(episode: Episode, signs: list[Sign]) -> list[Fall]:
    """At most one fall in each bout of trouble, which lasts until the trunk has been seen steady for a while."""
    if not any(len(sign.down_ns) for sign in signs):
        return []
    seen = _merged([sign.seen_ns for sign in signs])
    trouble = _merged([*(sign.unsteady_ns for sign in signs), seen[_lying_on_command(episode, seen)]])
    never = np.iinfo(np.int64).max
    steady_by = np.append(seen, never)[np.searchsorted(seen, trouble + ns(episode.setup.rules.fall.recovered_s))]
    recovers = steady_by < np.append(trouble[1:], never)
    lasts = np.append(trouble[recovers], never)

    downs: list[tuple[int, int, Sign]] = []
    for sign in signs:
        bouts, firsts = np.unique(np.searchsorted(lasts, sign.down_ns), return_index=True)
        downs += [(t_ns, bout, sign) for t_ns, bout in zip(sign.down_ns[firsts].tolist(), bouts.tolist(), strict=True)]
    downs.sort(key=lambda down: down[0])
    commanded = _lying_on_command(episode, np.array([down[0] for down in downs]))
    falls: dict[int, Fall] = {}
    excused = set()
    for (t_ns, bout, sign), lying in zip(downs, commanded, strict=True):
        # Lying at the start, or lying down on command, is no fall; rolling over from there is.
        if lying or t_ns == sign.seen_ns[0]:
            excused.add(bout)
        if sign.tipped or bout not in excused:
            falls.setdefault(bout, Fall(t_ns, sign.evidence, got_up=bout < len(lasts) - 1))
    return list(falls.values())


def find_falls(episode: Episode, end_ns: int) -> tuple[list[Fall], bool]:
    """The falls, and whether the evidence is whole enough to say that there were no others."""
    signs, max_gap_s = signs_of(episode), episode.setup.rules.data.max_gap_s
    falls = _sensed(episode, signs)
    if any(is_whole(sign.seen_ns, end_ns, max_gap_s) for sign in signs):
        return falls, True
    seen = _merged([sign.seen_ns for sign in signs])
    words = standing_in(episode.marks("fell", "no_fall"), seen, end_ns, max_gap_s)
    # A robot that goes on to do anything is up again.
    up_ns = max((mark.t_ns for mark in episode.marks("stand_up", "grasped", "delivered", "returned")), default=-1)
    called = [Fall(mark.t_ns, "the referee's mark", up_ns > mark.t_ns) for mark in words if mark.kind == "fell"]
    # The two may have counted the same fall, so the n-th is whichever of theirs came first.
    both = [min(pair, key=lambda fall: fall.t_ns) for pair in zip(falls, called, strict=False)]
    return both + max(falls, called, key=len)[len(both) :], bool(words) or is_whole(seen, end_ns, max_gap_s)
