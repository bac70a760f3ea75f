"""How an emulated Go2 and Piper answer commands, with the quirks of the real ones."""

import json
import math
from collections.abc import Sequence

from dogbench.episode.action import STILL, Action
from dogbench.rig.sport import Call
from dogbench.task.profile import Profile
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS, Robot
from dogbench.task.task import CONTROL_PERIOD_S

DAMP = 1001
_RISING_S = 1.0
_NOT_IMPLEMENTED, _BAD_PARAMETER = 3203, 3204
# The mode of older firmware, and the error code of newer.
STANCES = {"lying": (5, 1001), "damping": (7, 1001), "locked": (0, 1002), "balancing": (1, 1013), "walking": (3, 1015)}


class Go2:
    """A Move is ignored before BalanceStand, and never expires."""

    def __init__(self) -> None:
        self.stance, self.twist = "lying", STILL
        self._risen_s = math.inf

    def call(self, api_id: int, parameter: str, now_s: float) -> int:
        """Returns the response's code."""
        if api_id == Call.Move:
            try:
                x, y, z = (float(json.loads(parameter)[key]) for key in "xyz")
            except (ValueError, KeyError, TypeError):
                return _BAD_PARAMETER
            if self.stance in ("balancing", "walking") and math.isfinite(x + y + z):
                self.twist, self.stance = (x, y, z), "walking" if x or y or z else "balancing"
        elif api_id == Call.StopMove:
            self.twist, self.stance = STILL, "balancing" if self.stance == "walking" else self.stance
        elif api_id == Call.StandUp:
            self.twist, self.stance, self._risen_s = STILL, "locked", now_s + _RISING_S
        elif api_id == Call.BalanceStand:
            self.stance = "balancing" if self.stance == "locked" and now_s >= self._risen_s else self.stance
        elif api_id == DAMP:
            self.twist, self.stance = STILL, "damping"
        elif api_id != Call.Version:
            return _NOT_IMPLEMENTED
        return 0


class Piper:
    """Enabling closes the gripper, as does a command that leaves it out. No speed means full speed."""

    def __init__(self, profile: Profile, robot: Robot) -> None:
        self.offsets_rad = [profile.joint_offsets_rad.get(name, 0.0) for name in ARM_JOINTS]
        self.arm_rad = self._goal_rad = list(robot.arm.stowed_rad)
        self.gripper_m = robot.gripper.max_opening_m
        self._top_speeds, self._speed_share, self._is_enabled = robot.arm.speed_limits_rad_s, 1.0, False

    def enable(self, is_enabled: bool) -> None:
        self._is_enabled, self.gripper_m = is_enabled, 0.0

    def command(self, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float]) -> None:
        given = dict(zip(names, positions, strict=False))
        angles = [given.get(f"joint{number}", math.nan) for number in range(1, 7)]
        if self._is_enabled and math.isfinite(sum(angles)):
            self._goal_rad = [angle + offset for angle, offset in zip(angles, self.offsets_rad, strict=True)]
            self.gripper_m = abs(positions[6]) if len(positions) > 6 else 0.0
            self._speed_share = min(100, max(1, velocities[6])) / 100 if len(velocities) == 7 and any(velocities) else 1

    def advance(self) -> None:
        steps = (self._speed_share * speed * CONTROL_PERIOD_S for speed in self._top_speeds)
        self.arm_rad = [
            now + max(-step, min(step, goal - now))
            for now, goal, step in zip(self.arm_rad, self._goal_rad, steps, strict=True)
        ]


def action_of(dog: Go2, arm: Piper) -> Action:
    limp = dict.fromkeys(LEG_JOINTS, 0.0) if dog.stance == "damping" else None
    return Action(dog.twist, arm.arm_rad, arm.gripper_m, joint_torques=limp)
