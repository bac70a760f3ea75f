"""Gusts and shoves: a horizontal force on the trunk, as x + iy in the scene, for each control period."""

import cmath
import math
from collections.abc import Iterator
from itertools import repeat

from dogbench.task.conditions import Conditions
from dogbench.task.draws import stream
from dogbench.task.task import CONTROL_PERIOD_S

_GUST_S = 1.5
_SHOVE_S = 0.2


def gusts(wind_n: float, seed: int) -> Iterator[complex]:
    """From calm, the force eases to a new normal draw every ``_GUST_S``. Its root mean square is ``wind_n``."""
    draws, periods, before = stream(seed, "wind"), round(_GUST_S / CONTROL_PERIOD_S), 0j
    angles = [math.pi / 2 * math.sin(math.pi / 2 * period / periods) ** 2 for period in range(periods)]
    while True:
        after = complex(*draws.normal(0, wind_n / math.sqrt(2), 2))
        # The squares of the two weights add up to one, so the wind is no weaker between draws.
        yield from (math.cos(angle) * before + math.sin(angle) * after for angle in angles)
        before = after


def shoves(impulse_n_s: float, every_s: float, seed: int) -> Iterator[complex]:
    """Each has that impulse, from any side, and begins between a half and one and a half ``every_s`` after the last."""
    draws, periods = stream(seed, "shoves"), round(_SHOVE_S / CONTROL_PERIOD_S)
    while True:
        yield from repeat(0j, round(draws.uniform(0.5, 1.5) * every_s / CONTROL_PERIOD_S) - periods)
        yield from repeat(cmath.rect(impulse_n_s / _SHOVE_S, draws.uniform(0, math.tau)), periods)


def pushes(conditions: Conditions, seed: int) -> Iterator[complex] | None:
    if not (conditions.wind_n or conditions.shove_n_s):
        return None
    both = gusts(conditions.wind_n, seed), shoves(conditions.shove_n_s, conditions.shove_every_s, seed)
    return (gust + shove for gust, shove in zip(*both, strict=True))
