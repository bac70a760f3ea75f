"""Says when it is worth asking the scorer whether the episode is over.

It only saves time. The scorer cuts the data at the true end, so a late or needless question changes no result.
"""

import math

from dogbench.episode.setup import Setup
from dogbench.sim.backend import State

# An episode runs on this long after a delivery, so that its bag confirms it on slower evidence too.
_TAIL_S = 0.3
_RETRY_S = 0.25
_RETRY_SHARE = 0.01


class Lookout:
    def __init__(self, setup: Setup) -> None:
        assert setup.scene
        self._scene, self._rules = setup.scene, setup.rules
        self._places = [
            (table, table.top_m + bottle.size_m[2] / 2)
            for bottle, table in zip(setup.scene.bottles, setup.scene.destinations, strict=True)
        ]
        self._placed_s: list[float] = [math.inf] * len(self._places)
        self._impulse_n_s = self._next_s = 0.0
        self._alarmed = False

    def worth_judging(self, time_s: float, state: State) -> bool:
        touches, delivery = state.touches, self._rules.delivery
        if touches.collision:
            self._impulse_n_s += touches.collision
            too_hard = self._impulse_n_s > self._rules.limits.collision_impulse_n_s
            self._alarmed |= too_hard or bool(touches.person or touches.trunk_on_ground)
        for index, (table, height_m) in enumerate(self._places):
            x, y, z = state.bottles[index][:3]
            if self._placed_s[index] + delivery.stand_s > time_s:
                placed = not touches.grips[index] and abs(z - height_m) <= delivery.height_m and table.covers(x, y)
                self._placed_s[index] = min(self._placed_s[index], time_s) if placed else math.inf
        if time_s < self._next_s or not (self._alarmed or max(self._placed_s) + delivery.stand_s + _TAIL_S < time_s):
            return False
        self._alarmed, self._next_s = False, time_s + max(_RETRY_S, _RETRY_SHARE * time_s)
        return True
