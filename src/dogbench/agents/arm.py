"""Kinematics of the arm with a level hand, as it holds an upright bottle."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dogbench.episode.observation import Observation
from dogbench.task.frames import into_frame
from dogbench.task.robot import Arm


class Hand(NamedTuple):
    """The middle of the jaws, in cylindrical coordinates about the shoulder."""

    yaw_rad: float
    out_m: float
    up_m: float

    def towards(self, goal: "Hand", share: float) -> "Hand":
        yaw, out, up = self
        return Hand(yaw + share * (goal[0] - yaw), out + share * (goal[1] - out), up + share * (goal[2] - up))


def hand_of(arm: Arm, angles_rad: Sequence[float]) -> Hand:
    yaw, shoulder, elbow = angles_rad[:3]
    out = arm.upper_arm_m * math.cos(shoulder) + arm.forearm_m * math.cos(shoulder + elbow) + arm.hand_m
    return Hand(yaw, out, -arm.upper_arm_m * math.sin(shoulder) - arm.forearm_m * math.sin(shoulder + elbow))


def angles_of(arm: Arm, hand: Hand, pitch_rad: float = 0.0) -> tuple[float, ...]:
    """Elbow up, under a trunk with that pitch (nose up). A place beyond reach gives the arm stretched towards it."""
    upper, fore = arm.upper_arm_m, arm.forearm_m
    out, up = hand.out_m - arm.hand_m * math.cos(pitch_rad), hand.up_m + arm.hand_m * math.sin(pitch_rad)
    elbow = math.acos(max(-1.0, min(1.0, (out**2 + up**2 - upper**2 - fore**2) / (2 * upper * fore))))
    shoulder = -math.atan2(up, out) - math.atan2(fore * math.sin(elbow), upper + fore * math.cos(elbow))
    return (hand.yaw_rad, shoulder, elbow, 0.0, pitch_rad - shoulder - elbow, 0.0)


def hand_at(arm: Arm, observation: Observation, point_in_scene: Sequence[float]) -> Hand:
    offset = [a - b for a, b in zip(point_in_scene, observation.base_position_m.tolist(), strict=True)]
    x, y, z = into_frame(observation.base_quat_xyzw.tolist(), offset)
    shoulder_x, shoulder_y, shoulder_z = arm.shoulder_position_m
    return Hand(math.atan2(y - shoulder_y, x - shoulder_x), math.hypot(x - shoulder_x, y - shoulder_y), z - shoulder_z)
