"""The shaped reward. It reads the true state on either track, and is no part of the score."""

import math

from dogbench.agents.arm import hand_of
from dogbench.sim.backend import State
from dogbench.task.frames import conjugate, into_frame
from dogbench.task.robot import ARM
from dogbench.task.task import Task

SCORE_WEIGHT = 10.0
_GRASP, _PLACED = 1.0, 1.0
_PER_N_S = 0.02
_CLEAR_M = 0.02


class Shaping:
    """The change of a potential, so that no loop of states pays; less a cost for collisions."""

    def __init__(self, task: Task, state: State) -> None:
        self._arm, self._scene = task.robot.arm, task.scene
        self._goals = [
            (*table.position[:2], table.top_m + bottle.size_m[2] / 2, table)
            for bottle, table in zip(task.scene.bottles, task.scene.destinations, strict=True)
        ]
        self._potential = self._potential_of(state)

    def _jaws(self, state: State) -> list[float]:
        yaw, out, up = hand_of(self._arm, state.joints[0][ARM])
        x, y, z = self._arm.shoulder_position_m
        offset = into_frame(conjugate(state.base_pose[3:]), (x + out * math.cos(yaw), y + out * math.sin(yaw), z + up))
        return [at + part for at, part in zip(state.base_pose, offset, strict=False)]

    def _potential_of(self, state: State) -> float:
        """Minus the metres that the jaws and the bottles have yet to go, with a step up at each grasp and placing."""
        potential, hand, is_next = 0.0, self._jaws(state), True
        for (*goal, table), pose, grip in zip(self._goals, state.bottles, state.touches.grips, strict=False):
            at = pose[:3]
            if abs(at[2] - goal[2]) < _CLEAR_M and table.covers(at[0], at[1]):
                potential += is_next * (_GRASP + _PLACED * (not grip))
                is_next &= not grip
                continue
            potential += _GRASP * (is_next and grip > 0) - math.dist(hand, at) - math.dist(at, goal)
            hand, is_next = goal, False
        if self._scene.success_conditions.robot_near_start:
            potential -= math.dist(
                state.base_pose[:2] if is_next else hand[:2], self._scene.robot_start_pose.position[:2]
            )
        return potential

    def reward(self, state: State) -> float:
        before, self._potential = self._potential, self._potential_of(state)
        return self._potential - before - _PER_N_S * state.touches.collision
