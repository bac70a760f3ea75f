"""A set of episodes in a few figures."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dogbench.episode.result import Result
from dogbench.stats.intervals import Interval, bootstrap_mean, wilson


@dataclass(frozen=True)
class Summary:
    """``episodes`` were attempted; rates, means and their 95% intervals cover the ``counted`` ones."""

    episodes: int
    counted: int
    excluded: int
    delivered: int
    errors: int
    success_rate: float | None
    success_interval: Interval | None
    score: float | None
    score_interval: Interval | None
    outcomes: dict[str, int]


def summarise(results: Sequence[Result]) -> Summary:
    scores = [result.score for result in results if result.score is not None]
    outcomes = Counter[str](result.outcome for result in results)
    return Summary(
        episodes=len(results),
        counted=len(scores),
        excluded=len(results) - len(scores),
        delivered=outcomes["delivered"],
        errors=outcomes["agent_error"] + outcomes["harness_error"],
        success_rate=outcomes["delivered"] / len(scores) if scores else None,
        success_interval=wilson(outcomes["delivered"], len(scores)),
        score=math.fsum(scores) / len(scores) if scores else None,
        score_interval=bootstrap_mean(scores),
        outcomes=dict(sorted(outcomes.items())),
    )
