"""A body that walks into nothing that the lidar shows, and moves its arm no faster than a real one may."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dogbench.agents.arm import Hand, angles_of
from dogbench.agents.body import Body
from dogbench.agents.seeing.chart import Array
from dogbench.episode.action import STILL, Action
from dogbench.episode.observation import Observation
from dogbench.task.robot import Footprint
from dogbench.task.task import Task

_ARM_RAD_S = 1.4
_ARM_THERE_RAD, _ARM_PATIENCE_S = 0.02, 0.6
_ROUNDED_M = 0.06
_CLOSING_PER_S, _RETREAT_M_S = 1.8, 0.12
_ROUNDS = 8


def gaps(footprint: Footprint, own: Array) -> tuple[Array, Array]:
    """For points in the base's frame: how far each is from the body, and the nearest point of its core."""
    front_m, rear_m, side_m = (size - _ROUNDED_M for _, size in footprint)
    core = np.minimum(np.maximum(own.real, -rear_m), front_m) + 1j * np.minimum(np.maximum(own.imag, -side_m), side_m)
    return abs(own - core) - _ROUNDED_M, core


class CarefulBody(Body):
    """Set ``near`` to the obstacles' points, and ``outline`` and ``margin_m`` to what must stay clear of them."""

    def __init__(self, task: Task, seen: Observation) -> None:
        super().__init__(task, seen)
        self.near: Array = np.empty(0, complex)
        self.outline, self.margin_m = task.robot.footprint, 0.0

    def action(self, twist: Sequence[float] = STILL) -> Action:
        return super().action(self._safe(twist) if any(twist) and len(self.near) else twist)

    def _safe(self, twist: Sequence[float]) -> Sequence[float]:
        """A twist near that one, with which the body closes on each point slowly enough to stop short of it."""
        own = (self.near - self.here) * cmath.rect(1, -self.seen.base_yaw_rad)
        gaps_m, core = gaps(self.outline, own)
        towards, lever_m = (own - core) / (gaps_m + _ROUNDED_M + 1e-9), self.outline.rear_m
        closing = np.array([towards.real, towards.imag, (core.conj() * towards).imag / lever_m]).T
        allowed = np.maximum(_CLOSING_PER_S * (gaps_m - self.margin_m), -_RETREAT_M_S)
        speeds = np.array([twist[0], twist[1], twist[2] * lever_m])
        for _ in range(_ROUNDS):
            excess = closing.dot(speeds) - allowed
            worst = excess.argmax()
            if excess[worst] < 0.01:
                break
            speeds -= closing[worst] * (excess[worst] / (closing[worst].dot(closing[worst]) + 1e-9))
        forwards, sideways, turning = speeds.tolist()
        return (forwards, sideways, turning / lever_m)

    def move_hand(self, goal: Hand) -> Iterator[Action]:
        """Joints held back by a speed limit would leave the hand's path, so the whole move is slowed instead."""
        before = np.array(angles_of(self.robot.arm, self.hand))
        for action in super().move_hand(goal):
            change = np.array(action.arm_rad) - before
            steps = max(1, math.ceil(abs(change).max() / (_ARM_RAD_S * self.period_s)))
            for step in range(1, steps + 1):
                yield replace(action, arm_rad=(before + change * step / steps).tolist())
            before = before + change
        until_s = self.seen.time_s + _ARM_PATIENCE_S
        while abs(self.seen.arm_rad - before).max() > _ARM_THERE_RAD and self.seen.time_s < until_s:
            yield self.action()
