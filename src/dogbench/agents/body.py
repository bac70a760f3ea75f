"""Moving the hand and the gripper. Of the world, these moves read only the base's pose, so odometry will do."""

import math
from collections.abc import Iterator, Sequence

from dogbench.agents.arm import Hand, angles_of, hand_at, hand_of
from dogbench.episode.action import STILL, Action
from dogbench.episode.observation import Observation
from dogbench.task.task import Task

PATIENCE_S = 5.0
_HAND_SPEED_M_S = 0.6
_SLOWEST_ANSWER_S = 1.2
# The wrist makes up for a slope, but not for the rocking of a trot, which stays under this.
_ROCKING_RAD = 0.05


class Body:
    """Each move yields one action a control period. Set ``seen`` to the new observation before taking the next."""

    def __init__(self, task: Task, seen: Observation) -> None:
        self.robot, self.period_s, self.seen = task.robot, task.control_period_s, seen
        self._arm = task.robot.arm
        # Where the hand is told to be, and where it drifts to during a walk.
        self.hand = self.rest = hand_of(self._arm, seen.arm_rad.tolist())
        self._opening_m = task.robot.gripper.max_opening_m
        self._pitch_rad = 0.0

    @property
    def here(self) -> complex:
        return complex(*self.seen.base_position_m[:2].tolist())

    def action(self, twist: Sequence[float] = STILL) -> Action:
        x, y, z, w = self.seen.base_quat_xyzw.tolist()
        pitch = 2 * (x * z - w * y)
        self._pitch_rad += 0.1 * (pitch - self._pitch_rad)
        slope = self._pitch_rad * min(1.0, max(0.0, abs(self._pitch_rad) / _ROCKING_RAD - 1))
        return Action(twist, angles_of(self._arm, self.hand, slope), self._opening_m)

    def tucked(self, above_ground_m: float) -> Hand:
        shoulder_m = self.robot.standing_height_m + self._arm.shoulder_position_m[2]
        return Hand(0.0, self._arm.hand_m + 0.3 * self._arm.upper_arm_m, above_ground_m - shoulder_m)

    def hand_at(self, point_in_scene: Sequence[float]) -> Hand:
        return hand_at(self._arm, self.seen, point_in_scene)

    def reach(self, point_in_scene: Sequence[float]) -> Iterator[Action]:
        yield from self.move_hand(self.hand_at(point_in_scene))
        # The trunk leans as the arm stretches, which moves the goal a little.
        for _ in range(5):
            self.hand = self.hand.towards(self.hand_at(point_in_scene), 0.5)
            yield self.action()

    def move_hand(self, goal: Hand) -> Iterator[Action]:
        start = self.hand
        steps = round((0.25 + math.dist(start, goal) / _HAND_SPEED_M_S) / self.period_s)
        for step in range(1, steps + 1):
            share = (1 - math.cos(math.pi * step / steps)) / 2
            # The heading is right before the jaws are near the bottle.
            self.hand = start.towards(goal, share)._replace(yaw_rad=start.towards(goal, min(1.0, 2 * share)).yaw_rad)
            yield self.action()

    def grip(self, opening_m: float) -> Iterator[Action]:
        """Move the fingers until they stop. They may be slow to begin."""
        self._opening_m, began_s, first_m = opening_m, self.seen.time_s, self.seen.gripper_m
        while (waited_s := self.seen.time_s - began_s) < PATIENCE_S:
            before_m = self.seen.gripper_m
            yield from self.wait(0.08)
            now_m = self.seen.gripper_m
            answered = abs(now_m - first_m) > 2e-3 or abs(now_m - opening_m) < 2e-3 or waited_s > _SLOWEST_ANSWER_S
            if answered and abs(now_m - before_m) <= 1e-3:
                return

    def release(self) -> Iterator[Action]:
        return self.grip(self.robot.gripper.max_opening_m)

    def wait(self, duration_s: float) -> Iterator[Action]:
        yield from [self.action()] * round(duration_s / self.period_s)
