"""A referee's last word on a trial, as events to add to its record. Nothing is erased: a wrong mark is retracted."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import ValidationError

from dogbench.episode.episode import Event
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.task.files import choices, explain
from dogbench.task.marks import MARKS
from dogbench.task.scene import MAX_BOTTLES

OUTCOMES = ("delivered", "dropped", "grasped", "never_grasped")  # "grasped": grasped but not delivered
MAX_MISHAPS = 100
_RETRACTABLE = (*MARKS, "void")
# The details of marks whose stamps are a ruling's choice and nobody's observation.
_RULED, _NOT_BACK = "ruled afterwards", "ruled afterwards: the robot did not return"
# A rig that stops a trial at its time limit does so a little late.
_STOPPING_NS = 10**9


@dataclass(frozen=True)
class Ruling:
    """``None`` or empty leaves that part of the record as it is.

    ``outcomes`` has one for each bottle. In ``collisions_n_s``, ``()`` is none and 0.0 is a hit with no estimate.
    ``returned`` is for scenes with ``robot_near_start``, and ``void`` is the reason for voiding the trial.
    """

    outcomes: tuple[str, ...] = ()
    collisions_n_s: tuple[float, ...] | None = None
    falls: int | None = None
    returned: bool | None = None
    void: str = ""


def _identity(event: Event) -> tuple[int, str, int, float]:
    """What a mark and its retraction share."""
    kind = event.detail if event.kind == "retract" else event.kind
    return event.t_ns, kind, event.bottle, event.impulse_n_s if kind == "collision" and event.impulse_n_s > 0 else 0.0


def _split(events: Sequence[Event], named: Sequence[Event]) -> tuple[list[Event], list[Event]]:
    """The events that are left and those that are taken, when each of ``named`` takes one like it."""
    owed, left, taken = Counter(map(_identity, named)), list[Event](), list[Event]()
    for event in events:
        (taken if owed[_identity(event)] > 0 else left).append(event)
        owed[_identity(event)] -= 1
    return left, taken


def _sifted(events: Sequence[Event]) -> tuple[list[Event], list[Event]]:
    retractions = [event for event in events if event.kind == "retract" and event.detail in _RETRACTABLE]
    return _split([event for event in events if event.kind != "retract"], retractions)


def standing(events: Sequence[Event]) -> list[Event]:
    """The events less retractions and what they took back."""
    return _sifted(events)[0]


def taken_back(events: Sequence[Event]) -> list[Event]:
    return _sifted(events)[1]


def retraction(mark: Event) -> Event:
    if mark.kind not in _RETRACTABLE:
        raise InputError(f"only a mark or a void can be taken back, and {mark.kind!r} is neither")
    return Event(mark.t_ns, "retract", detail=mark.kind, bottle=mark.bottle, impulse_n_s=mark.impulse_n_s)


@dataclass(frozen=True)
class _Trial:
    """``last_ns`` is the last stamp that counts, and ``credit_ns`` that of a success first reported at closing."""

    start_ns: int
    last_ns: int
    credit_ns: int
    setup: Setup | None

    @property
    def needs_return(self) -> bool:
        return bool(self.setup and self.setup.scene and self.setup.scene.success_conditions.robot_near_start)


def _trial(events: Sequence[Event]) -> _Trial:
    start, stop = (next((event for event in events if event.kind == kind), None) for kind in ("start", "stop"))
    if not (start and stop and start.t_ns <= stop.t_ns):
        raise InputError("a ruling needs a trial with a start event and, after it, a stop event")
    try:
        setup = Setup.model_validate_json(start.setup) if start.setup else None
    except ValidationError as error:
        raise InputError(f"the start event's setup is not valid: {explain(error)}") from None
    closing_ns = max(start.t_ns, stop.t_ns - 1)
    limit_ns = start.t_ns + round(setup.scene.time_limit_s * 1e9) if setup and setup.scene else closing_ns
    last_ns = min(closing_ns, limit_ns)
    # In a trial that was left to run over, nothing says that an untimed success came within the limit.
    overran = stop.cause != "timeout" and closing_ns - last_ns > _STOPPING_NS
    return _Trial(start.t_ns, last_ns, closing_ns if overran else last_ns, setup)


def _check(ruling: Ruling, trial: _Trial) -> None:
    for outcome in ruling.outcomes:
        if outcome not in OUTCOMES:
            raise InputError(f"unknown outcome {outcome!r}; {choices(outcome, list(OUTCOMES))}")
    bottles = trial.setup.bottles if trial.setup else min(len(ruling.outcomes), MAX_BOTTLES)
    if ruling.outcomes and len(ruling.outcomes) != bottles:
        raise InputError(f"give one outcome for each bottle: the scene has {bottles}, got {len(ruling.outcomes)}")
    for impulse_n_s in ruling.collisions_n_s or ():
        if not 0 <= impulse_n_s < math.inf:
            raise InputError(f"a collision's impulse must be a number of N·s from 0, got {impulse_n_s:g}")
    for name, count in (("collisions", len(ruling.collisions_n_s or ())), ("falls", ruling.falls or 0)):
        if not 0 <= count <= MAX_MISHAPS:
            raise InputError(f"the number of {name} must be from 0 to {MAX_MISHAPS}, got {count}")
    if ruling.returned is not None and trial.setup and not trial.needs_return:
        raise InputError("the scene does not ask the robot to return to its start, so that cannot be ruled on")
    if ruling.void and not ruling.void.strip():
        raise InputError("voiding a trial needs a reason")


def _of(marks: Sequence[Event], *kinds: str, bottle: int | None = None) -> list[Event]:
    """In order of time."""
    found = (mark for mark in marks if mark.kind in kinds and bottle in (None, mark.bottle))
    return sorted(found, key=lambda mark: mark.t_ns)


def _live(marks: Sequence[Event]) -> list[Event]:
    return [mark for mark in marks if mark.detail != _RULED]


def _less(marks: Sequence[Event], unwanted: Sequence[Event]) -> list[Event]:
    return [mark for mark in marks if mark not in unwanted]


def _with_outcome(marks: list[Event], bottle: int, outcome: str, trial: _Trial) -> list[Event]:
    """All but a grasp that nobody marked, whose stamp depends on the mishaps."""
    own = _of(marks, "grasped", "dropped", "delivered", "not_delivered", bottle=bottle)
    own = [mark for mark in own if mark.detail != _NOT_BACK]
    stages = _live(_of(own, "grasped", "dropped"))
    if outcome == "delivered":
        calls = _live(_of(own, "delivered")) or [Event(trial.credit_ns, "delivered", detail=_RULED, bottle=bottle)]
        return [*_less(marks, own), *stages, *calls]
    if outcome == "never_grasped":
        stages = []
    elif outcome == "grasped":
        while stages and stages[-1].kind == "dropped":
            stages.pop()
    elif [mark.kind for mark in stages if mark.t_ns <= trial.last_ns][-1:] != ["dropped"]:
        stages.append(Event(trial.last_ns, "dropped", detail=_RULED, bottle=bottle))
    return [*_less(marks, own), *stages, Event(trial.start_ns, "not_delivered", detail=_RULED, bottle=bottle)]


def _delivered_ns(marks: Sequence[Event], bottles: int) -> int | None:
    """When the last bottle was marked as delivered, if all were."""
    calls = [_of(marks, "delivered", bottle=bottle) for bottle in range(bottles)]
    return max(own[0].t_ns for own in calls) if all(calls) else None


def _with_return(marks: list[Event], returned: bool, bottles: int, trial: _Trial) -> list[Event]:
    """The way home is part of the last delivery, so the word that there was none is a ``not_delivered``."""
    others = [mark for mark in marks if mark.kind != "returned" and mark.detail != _NOT_BACK]
    if not returned:
        t_ns = min(trial.start_ns + 1, trial.last_ns)
        return [*others, Event(t_ns, "not_delivered", detail=_NOT_BACK, bottle=bottles - 1)]
    after_ns = _delivered_ns(marks, bottles) or trial.start_ns
    calls = [mark for mark in _of(marks, "returned") if mark.t_ns >= after_ns]
    return others + (calls or [Event(max(trial.credit_ns, after_ns), "returned", detail=_RULED)])


def _end_ns(marks: Sequence[Event], bottles: int, trial: _Trial) -> int:
    """Where the marked success or the clock ends the episode."""
    done_ns = _delivered_ns(marks, bottles)
    if done_ns is not None and trial.needs_return:
        done_ns = next((mark.t_ns for mark in _of(marks, "returned") if mark.t_ns >= done_ns), None)
    return trial.last_ns if done_ns is None else min(done_ns, trial.last_ns)


def _is_fatal(ruling: Ruling, marks: Sequence[Event], trial: _Trial) -> bool:
    """Whether the mishaps are enough to end the episode."""
    if not trial.setup:
        return False
    limits, marked = trial.setup.rules.limits, [mark.impulse_n_s for mark in _of(marks, "collision")]
    impulse_n_s = sum(marked if ruling.collisions_n_s is None else ruling.collisions_n_s)
    falls = len(_of(marks, "fell")) if ruling.falls is None else ruling.falls
    return impulse_n_s > limits.collision_impulse_n_s or falls >= limits.falls


def _with_mishaps(
    marks: list[Event], kinds: tuple[str, str], impulses_n_s: Sequence[float], stamps: range, trial: _Trial
) -> list[Event]:
    """``kinds`` are a mishap and the word that there was none. Those that no live mark times get ``stamps`` in turn."""
    (kind, assurance), others = kinds, _less(marks, _of(marks, *kinds))
    if not impulses_n_s:
        return [*others, *_live(_of(marks, assurance)), Event(trial.start_ns, assurance, detail=_RULED)]
    timed = [mark for mark in _live(_of(marks, kind)) if mark.t_ns <= stamps[-1]]
    # Each has its own stamp, since a reader takes identical messages for repeats.
    timed += [Event(stamps[min(n, len(stamps) - 1)], kind, detail=_RULED) for n in range(len(impulses_n_s))]
    return others + [replace(mark, impulse_n_s=impulse) for mark, impulse in zip(timed, impulses_n_s, strict=False)]


def _with_grasp(marks: list[Event], bottle: int, fatal: bool, trial: _Trial) -> list[Event]:
    """A grasp that nobody marked comes as late as it can, but ahead of whatever may have ended the episode."""
    grasps, calls = (_of(marks, kind, bottle=bottle) for kind in ("grasped", "delivered"))
    if _live(grasps):
        return marks
    mishaps = _of(marks, "fell", "collision", "crashed")
    ahead_of = [*(mishaps if fatal else _live(mishaps)), *_of(marks, "dropped", bottle=bottle)]
    t_ns = max(trial.start_ns, min([trial.credit_ns, *(mark.t_ns - 1 for mark in ahead_of)]))
    implied = calls and calls[0].t_ns <= t_ns
    return _less(marks, grasps) + ([] if implied else [Event(t_ns, "grasped", detail=_RULED, bottle=bottle)])


def _as_ruled(ruling: Ruling, marks: list[Event], trial: _Trial) -> list[Event]:
    bottles = trial.setup.bottles if trial.setup else len(ruling.outcomes) or 1
    for bottle, outcome in enumerate(ruling.outcomes):
        marks = _with_outcome(marks, bottle, outcome, trial)
    if ruling.returned is not None:
        marks = _with_return(marks, ruling.returned, bottles, trial)

    # Sensors may confirm a delivery at any time, so untimed mishaps come first. Fatal ones leave a grasp its credit.
    fatal, end_ns = _is_fatal(ruling, marks, trial), _end_ns(marks, bottles, trial)
    grasps = _live(_of(marks, "grasped"))
    stamps = range(min((grasps[0].t_ns if fatal and grasps else trial.start_ns) + 1, end_ns), end_ns + 1)
    if ruling.collisions_n_s is not None:
        marks = _with_mishaps(marks, ("collision", "no_collision"), ruling.collisions_n_s, stamps, trial)
    if ruling.falls is not None:
        marks = _with_mishaps(marks, ("fell", "no_fall"), [0.0] * ruling.falls, stamps, trial)

    grasped = {bottle for bottle, outcome in enumerate(ruling.outcomes) if outcome != "never_grasped"}
    if fatal and (ruling.collisions_n_s or ruling.falls):
        grasped |= {mark.bottle for mark in _of(marks, "grasped", "delivered")}
    for bottle in sorted(grasped):
        marks = _with_grasp(marks, bottle, fatal, trial)
    return marks


def amendments(ruling: Ruling, events: Sequence[Event]) -> list[Event]:
    """The retractions and back-dated marks that make the standing marks agree with the ruling."""
    trial, now = _trial(events), standing(events)
    _check(ruling, trial)
    marks = [mark for mark in _of(now, *MARKS) if mark.t_ns >= trial.start_ns]
    wanted = _as_ruled(ruling, marks, trial)
    wrong, new, voids = _split(marks, wanted)[0], _split(wanted, marks)[0], _of(now, "void")
    if ruling.void and ruling.void not in (void.detail for void in voids):
        wrong, new = wrong + voids, [*new, Event(trial.start_ns, "void", detail=ruling.void)]
    return [*map(retraction, wrong), *new]
