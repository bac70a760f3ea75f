"""The scorer: one pure function from an Episode to a Result."""

import math

from dogbench.episode.episode import Episode
from dogbench.episode.result import EXCLUDED, Finding, Measures, Result
from dogbench.episode.setup import Setup
from dogbench.scoring.measures import measure
from dogbench.scoring.series import seconds
from dogbench.scoring.verdict import Findings, Verdict, judge

Metrics = dict[str, float | None]


def _headroom(value: float | None, limit: float | None) -> float | None:
    return None if value is None or limit is None else 1 - min(value, limit) / limit


def _achievement(verdict: Verdict) -> Metrics:
    fates = verdict.findings.fates
    placed = sum(fate.confirmed_ns is not None for fate in fates)
    if placed == len(fates) and verdict.outcome != "delivered":
        placed -= 1  # the last delivery includes the way home
    grasped = sum(fate.grasped_ns is not None for fate in fates)
    grasp_seen = bool(fates) and all(fate.grasp_seen for fate in fates)
    return {
        "task_complete": placed / len(fates) if verdict.findings.delivery_seen else None,
        "grasp_success": grasped / len(fates) if grasp_seen else None,
    }


def _quality(measures: Measures, jerk_counts: bool, setup: Setup) -> Metrics:
    limits, walked, ideal = setup.rules.limits, measures.path_length_m, measures.ideal_path_m
    return {
        "time_efficiency": _headroom(measures.duration_s, setup.scene.time_limit_s if setup.scene else None),
        "path_efficiency": None if walked is None or ideal is None else 1.0 if walked <= ideal else ideal / walked,
        "motion_smoothness": _headroom(measures.mean_jerk_m_s3 if jerk_counts else None, limits.jerk_m_s3),
        "energy_efficiency": _headroom(measures.energy_j, limits.energy_j),
        "stability": _headroom(measures.falls, limits.falls),
        "collision_safety": _headroom(measures.collision_impulse_n_s, limits.collision_impulse_n_s),
    }


def measurable(found: Findings, measures: Measures, jerk_counts: bool) -> dict[str, bool]:
    """For each metric, whether the data can give it."""
    quality = _quality(measures, jerk_counts, found.episode.setup)
    return {name: value is not None for name, value in (_achievement(Verdict("stopped", "", found)) | quality).items()}


def _zeroed(metrics: Metrics) -> Metrics:
    return {name: None if value is None else 0.0 for name, value in metrics.items()}


def _timeline(found: Findings) -> tuple[Finding, ...]:
    moments: list[tuple[int | None, str, str]] = [(fall.t_ns, "fell", fall.evidence) for fall in found.falls]
    for fate in found.fates:
        times = {"grasped": fate.grasped_ns, "delivered": fate.at_rest_ns, "dropped": fate.dropped_ns}
        moments += [(t_ns, kind, fate.evidence) for kind, t_ns in times.items()]
    if crash := found.collisions.crash:
        moments.append((crash.t_ns, "crashed", crash.evidence))
    happened = [Finding(seconds(t_ns), kind, evidence) for t_ns, kind, evidence in moments if t_ns is not None]
    return tuple(sorted(happened, key=lambda finding: finding.time_s))


def score(episode: Episode) -> Result:
    verdict, setup = judge(episode), episode.setup
    outcome, weights = verdict.outcome, dict(setup.rules.weights)
    measures, jerk_counts, notes = measure(verdict.findings, outcome == "delivered")
    achievement, quality = _achievement(verdict), _quality(measures, jerk_counts, setup)

    # The ceiling fills in whatever is missing as perfect, as far as the known outcome lets it pay.
    could_pay = achievement | (quality if outcome in ("delivered", *EXCLUDED) else dict.fromkeys(quality, 0.0))
    ceiling = math.fsum(weights[name] * (1.0 if value is None else value) for name, value in could_pay.items())
    metrics = achievement | (quality if outcome == "delivered" else _zeroed(quality))
    if outcome in EXCLUDED:
        metrics = dict.fromkeys(metrics)
    elif outcome == "agent_error":
        metrics, ceiling = _zeroed(metrics), 0.0
    total = math.fsum(weights[name] * value for name, value in metrics.items() if value is not None)

    return Result(
        seed=setup.seed,
        outcome=outcome,
        reason=verdict.reason,
        score=None if outcome in EXCLUDED else min(total, 1.0),
        score_ceiling=min(ceiling, 1.0),
        metrics=metrics,
        measures=measures,
        events=_timeline(verdict.findings),
        notes=(*verdict.findings.episode.notes, *notes),
        agent=setup.agent,
        source=setup.source,
        scene=setup.part or (setup.scene.scene_id if setup.scene else None),
        robot=setup.robot.name if setup.robot else None,
        rules=setup.rules.name,
        rules_fingerprint=setup.rules.fingerprint,
        track=setup.track,
        suite=setup.suite,
        conditions=(setup.scene and setup.scene.conditions) or {},
    )
