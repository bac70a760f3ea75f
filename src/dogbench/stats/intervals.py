"""Confidence intervals for a rate and for a mean."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

Interval = tuple[float, float]
_RESAMPLES = 2000


def wilson(successes: int, trials: int, level: float = 0.95) -> Interval | None:
    """Unlike a bootstrap, it keeps its width at 0 of n and n of n."""
    if not trials:
        return None
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return (centre - half if successes else 0.0, centre + half if successes < trials else 1.0)


def bootstrap_mean(values: Sequence[float], level: float = 0.95) -> Interval | None:
    """A percentile bootstrap. It is seeded and sorts its input, so the same values always give the same interval."""
    if len(values) < 2:
        return None
    sample, generator = np.sort(values), np.random.default_rng(0)
    batches = math.ceil(_RESAMPLES * len(sample) / 1e6)
    draws = (
        generator.integers(len(sample), size=(math.ceil(_RESAMPLES / batches), len(sample))) for _ in range(batches)
    )
    means = np.concatenate([sample[draw].mean(axis=1) for draw in draws])
    lower, upper = np.quantile(means, [(1 - level) / 2, (1 + level) / 2])
    return float(lower), float(upper)
