"""Which metrics a rig can measure: the scorer is given the sample as a trial, without and with a referee's word."""

from dataclasses import dataclass, replace
from typing import Literal

from dogbench.episode.episode import Episode
from dogbench.episode.ruling import Ruling, amendments
from dogbench.errors import InputError
from dogbench.scoring.measures import measure
from dogbench.scoring.score import measurable
from dogbench.scoring.verdict import judge

# What the scorer's notes, before their colon, call each metric's measure.
_SUBJECTS = {
    "task_complete": "delivery",
    "grasp_success": "delivery",
    "time_efficiency": "time limit",
    "path_efficiency": "path",
    "motion_smoothness": "jerk",
    "energy_efficiency": "energy",
    "stability": "fall",
    "collision_safety": "collision",
}


@dataclass(frozen=True)
class Metric:
    """``why`` says what the sensors lack."""

    by: Literal["sensors", "referee", "nothing"]
    why: str = ""


def _assessed(episode: Episode) -> tuple[dict[str, bool], list[str]]:
    findings = judge(episode).findings
    measures, jerk_counts, notes = measure(findings, delivered=False)
    return measurable(findings, measures, jerk_counts), notes


def metrics(episode: Episode) -> dict[str, Metric]:
    unseen = "the bottle's poses have gaps" if episode.bottles else "no poses of the bottle"
    try:
        sensed, notes = _assessed(episode)
    except InputError as error:  # the bottle is not where the scene has it
        episode, unseen = replace(episode, bottles={}), str(error)
        sensed, notes = _assessed(episode)
    setup = episode.setup
    word = amendments(Ruling(("never_grasped",) * setup.bottles, collisions_n_s=(), falls=0), episode.events)
    refereed, _ = _assessed(replace(episode, events=(*episode.events, *word)))
    notes += [f"delivery: {unseen}"] if setup.scene else ["delivery, time limit: it needs a scene file"]
    causes = [note.split(": ", 1) for note in notes]
    found = {}
    for name, is_sensed in sensed.items():
        why = "; ".join(cause[-1] for cause in causes if _SUBJECTS[name] in cause[0])
        why = why.removesuffix(", and no referee's word")
        found[name] = Metric("sensors") if is_sensed else Metric("referee" if refereed[name] else "nothing", why)
    return found
