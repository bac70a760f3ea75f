"""When an episode ended, with what outcome, and why."""

from dataclasses import dataclass, replace

import numpy as np

from dogbench.episode.episode import Episode, Event
from dogbench.episode.result import Outcome
from dogbench.episode.ruling import standing, taken_back
from dogbench.errors import InputError
from dogbench.scoring.align import began_at, cut, from_start, in_scene
from dogbench.scoring.bottle import BOTTLE_MARKS, Fate, fates_of
from dogbench.scoring.collisions import Collisions, find_collisions
from dogbench.scoring.falls import Fall, find_falls
from dogbench.scoring.series import NO_STAMPS, is_whole, ns, seconds, standing_in
from dogbench.task.scene import Scene

BROKE_OFF = "the recording breaks off before the episode's stop"


@dataclass(frozen=True)
class Findings:
    """All that the data shows up to ``end_ns``. ``episode`` is cut there, on its own clock and in the scene's frame."""

    episode: Episode
    end_ns: int
    fates: tuple[Fate, ...]
    falls: list[Fall]
    falls_seen: bool
    collisions: Collisions
    done_ns: int | None
    confirmed_ns: int | None
    delivery_seen: bool

    @property
    def last_fall(self) -> Fall | None:
        """The one that ends the episode."""
        allowed = self.episode.setup.rules.limits.falls
        return self.falls[allowed - 1] if len(self.falls) >= allowed else None

    @property
    def decided_ns(self) -> int | None:
        """When the data itself ended the episode: by a confirmed delivery, the last fall or a crash."""
        ends = (self.confirmed_ns, *(found.t_ns for found in (self.last_fall, self.collisions.crash) if found))
        return min((end for end in ends if end is not None), default=None)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    findings: Findings


def _back_at_start(episode: Episode, scene: Scene, after_ns: int, end_ns: int) -> tuple[int | None, bool]:
    """When the robot was back, and whether the evidence settles that."""
    base, rules = episode.base, episode.setup.rules
    t_ns, max_gap_s = base.t_ns if base else NO_STAMPS, rules.data.max_gap_s
    marks = [mark for mark in episode.marks("returned") if mark.t_ns >= after_ns]
    back = [mark.t_ns for mark in standing_in(marks, t_ns, end_ns, max_gap_s)]
    if base:
        home = began_at(base, scene.robot_start_pose.position, max_gap_s)
        near = np.hypot(*(base.position_m[:, :2] - home).T) <= rules.delivery.near_start_m
        back += t_ns[near & (t_ns >= after_ns)][:1].tolist()
    # A gap on the way out cannot hide a return.
    watched = is_whole(t_ns[t_ns >= after_ns] - after_ns, end_ns - after_ns, max_gap_s)
    # The last delivery includes the way home, so a referee's word against it settles that too.
    return min(back, default=None), bool(back or watched or episode.marks("not_delivered"))


def _find(episode: Episode, end_ns: int, fates: tuple[Fate, ...] | None = None) -> Findings:
    episode, scene = cut(episode, end_ns), episode.setup.scene
    (falls, falls_seen), collisions = find_falls(episode, end_ns), find_collisions(episode, end_ns)
    if fates is None:
        # A stop that a mishap brought about does not excuse a bottle that had yet to stand for long enough.
        is_fatal = collisions.crash or len(falls) >= episode.setup.rules.limits.falls
        events = tuple(event for event in episode.events if not (is_fatal and event.kind == "stop"))
        fates = fates_of(replace(episode, events=events), scene, end_ns) if scene else ()
    seen = bool(fates) and all(fate.seen for fate in fates)
    done_ns = confirmed_ns = None
    if scene and all(fate.confirmed_ns is not None for fate in fates):
        done_ns, confirmed_ns = (
            max(fate.at_rest_ns or 0 for fate in fates),
            max(fate.confirmed_ns or 0 for fate in fates),
        )
        if scene.success_conditions.robot_near_start:
            done_ns, seen = _back_at_start(episode, scene, done_ns, end_ns)
            confirmed_ns = None if done_ns is None else max(confirmed_ns, done_ns)
    return Findings(episode, end_ns, fates, falls, falls_seen, collisions, done_ns, confirmed_ns, seen)


def _shortfall(found: Findings) -> str:
    assert found.episode.setup.scene
    for delivery, fate in zip(found.episode.setup.scene.deliveries, found.fates, strict=True):
        if fate.confirmed_ns is None:
            subject = "the bottle" if len(found.fates) == 1 else repr(delivery.bottle)
            return f"{subject} {fate.shortfall}" + (f" ({fate.evidence})" if fate.evidence else "")
    return "the robot was not seen back at its start"


def _ended_by_data(found: Findings) -> tuple[Outcome, str] | None:
    crash, at = found.collisions.crash, f"at {seconds(found.end_ns):.2f} s"
    if crash:
        # A fallen dog's own weight soon passes the impulse limit; the fall is what went wrong.
        if found.falls and not found.falls[-1].got_up and crash.by_impulse:
            fall = found.falls[-1]
            return "fell", f"fell at {seconds(fall.t_ns):.2f} s ({fall.evidence}), and {at} {crash.evidence}"
        return "crashed", f"{at} {crash.evidence}"
    if found.last_fall:
        return "fell", f"fall {len(found.falls)} ended the episode {at} ({found.last_fall.evidence})"
    if found.confirmed_ns is not None:
        evidence = "; ".join(dict.fromkeys(fate.evidence for fate in found.fates))
        rest_s = seconds(max(fate.at_rest_ns or 0 for fate in found.fates))
        return "delivered", f"at rest on the destination from {rest_s:.2f} s, confirmed {at} ({evidence})"
    return None


def _outcome(found: Findings, timed_out: bool) -> tuple[Outcome, str]:
    episode, at = found.episode, f"at {seconds(found.end_ns):.2f} s"
    stop = next(iter(episode.marks("stop")), None)
    decided = _ended_by_data(found)
    if not decided and not timed_out:
        if stop and stop.cause == "agent_error":
            return "agent_error", f"{at}: {stop.detail}"
        if stop and stop.cause == "harness_error":
            return "harness_error", f"{at}: {stop.detail}"
        if not stop and episode.marks("start"):
            return "harness_error", f"{at}: {BROKE_OFF}"
    if episode.setup.scene is None:
        return "unjudged", "no scene was given, so there is no delivery to judge"
    if not found.delivery_seen:
        return "unjudged", f"no evidence of the outcome: {_shortfall(found)}"
    if decided:
        return decided

    why = f" ({stop.detail})" if stop and stop.detail else ""
    ending = f"the time limit passed {at}" if timed_out else f"stopped {at}{why}"
    if found.falls and not (fall := found.falls[-1]).got_up:
        return "fell", f"fell at {seconds(fall.t_ns):.2f} s ({fall.evidence}) and stayed down; {ending}"
    if dropped := [fate.dropped_ns for fate in found.fates if fate.dropped_ns is not None]:
        return "dropped", f"dropped at {seconds(min(dropped)):.2f} s; {ending}; {_shortfall(found)}"
    return "timeout" if timed_out else "stopped", f"{ending}; {_shortfall(found)}"


def _up_to_the_end(episode: Episode, end_ns: int) -> Findings:
    found = _find(episode, end_ns)
    decided_ns = found.decided_ns
    if decided_ns is None or decided_ns == end_ns:
        return found
    # Again on the data up to the end alone. A delivery's own findings never look past its confirmation.
    return _find(episode, decided_ns, found.fates if decided_ns == found.confirmed_ns else None)


def _marked_too_late(found: Findings, episode: Episode, ending: str) -> Findings:
    """A referee who first speaks of a bottle after the episode's end saw no delivery before it."""
    late = {mark.bottle for mark in episode.marks(*BOTTLE_MARKS) if mark.t_ns > found.end_ns}
    overdue = Fate(seen=True, evidence="referee", shortfall=f"was first marked after {ending}")
    fates = tuple(
        overdue if index in late and index not in found.episode.bottles and not fate.seen else fate
        for index, fate in enumerate(found.fates)
    )
    return found if fates == found.fates else replace(found, fates=fates, delivery_seen=all(f.seen for f in fates))


def _on_its_merits(episode: Episode, last_ns: int) -> Verdict:
    episode, scene = in_scene(episode), episode.setup.scene
    has_evidence = episode.bottles or episode.marks(*BOTTLE_MARKS)
    limit_ns = ns(scene.time_limit_s) if scene and has_evidence else None
    found = _up_to_the_end(episode, last_ns if limit_ns is None else min(last_ns, limit_ns))
    timed_out = found.end_ns == limit_ns
    found = _marked_too_late(found, episode, "the time limit" if timed_out else "the episode's end")
    return Verdict(*_outcome(found, timed_out), found)


def _voided(episode: Episode, last_ns: int) -> Verdict:
    try:
        verdict = _on_its_merits(episode, last_ns)
        otherwise = f"it would have been {verdict.outcome}: {verdict.reason}"
    except InputError as error:  # a bottle in the wrong place is a good reason to void a trial
        verdict = _on_its_merits(replace(episode, bottles={}), last_ns)
        otherwise = f"it could not have been scored: {error}"
    reasons = "; ".join(void.detail or "no reason given" for void in episode.marks("void"))
    return Verdict("harness_error", f"voided by the referee ({reasons}); {otherwise}", verdict.findings)


def _took_back(mark: Event, bottles: int) -> str:
    if mark.kind == "void":
        return f"the referee took back a void ({mark.detail})"
    which = f" of bottle {mark.bottle + 1}" if bottles > 1 and mark.kind in BOTTLE_MARKS else ""
    estimate = f" of {mark.impulse_n_s:g} N·s" if mark.kind == "collision" and mark.impulse_n_s > 0 else ""
    return f"the referee took back the mark {mark.kind}{which}{estimate} at {seconds(mark.t_ns):.2f} s"


def judge(episode: Episode, until_ns: int | None = None) -> Verdict:
    """``until_ns``, on the messages' clock, leaves out later data while some topics still lag behind."""
    episode, last_ns = from_start(episode, until_ns)
    notes = [_took_back(mark, episode.setup.bottles) for mark in taken_back(episode.events)]
    episode = replace(episode, events=tuple(standing(episode.events)), notes=(*episode.notes, *notes))
    return (_voided if episode.marks("void") else _on_its_merits)(episode, last_ns)
