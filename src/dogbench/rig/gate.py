"""The safety gate: what must stop a real robot, and how far an agent's commands are let through."""

import math
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from dogbench.agents.needs import SENSORS
from dogbench.episode.action import STILL, Action
from dogbench.rig.senses import Pose, Senses
from dogbench.task.profile import NONE, Profile
from dogbench.task.robot import Robot
from dogbench.task.scene import MAX_BOTTLES
from dogbench.task.task import CONTROL_PERIOD_S

COMMAND_TIMEOUT_S = 0.25
WARNING_MARGIN = 10  # of the battery's percent, and of the motors' degrees Celsius
_BATTERY_TIMEOUT_S, _SIGHT_TIMEOUT_S = 10.0, 1.5
_REMOTE_S = 0.5  # a touch still counts for this long, so that nobody arms with a stick held
_FROZEN_S, _WALKING_M_S = 1.5, 0.1
_CLOSING_M, _SQUEEZE_M = 0.003, 0.01
_LEAD_RAD = 0.3  # of a setpoint over the arm, so that a blocked arm does not leap once it is free


@dataclass(frozen=True)
class Stop:
    """``cause`` is that of the episode's stop: a ``harness_error`` is the rig's fault, and is not counted."""

    cause: str
    detail: str


def _clamp(value: float, lower: float, upper: float) -> float:
    return max(lower, min(upper, value))


class Hazards:
    def __init__(self, profile: Profile, senses: Senses) -> None:
        self._profile, self._limits, self._senses = profile, profile.safety, senses
        self._walking_since_ns: int | None = None

    def watched(self, inputs: Collection[str]) -> list[str]:
        """The streams that must not go stale. A bottle may be hidden for a while."""
        topics = self._profile.topics
        needed = {
            "imu": topics.get("imu", NONE) != NONE,
            "legs": "legs" in self._senses.heard,
            "arm": self._profile.arm,
        }
        own = [part for part in ("odometry", *SENSORS) if part in inputs]
        return ["base", *own, *(part for part, is_needed in needed.items() if is_needed or part in inputs)]

    def _silence(self, part: str, now_ns: int) -> str:
        if part in self._senses.heard:
            return (
                f"no fresh {part} state on {self._senses.heard[part][0]} for {self._senses.age_s(part, now_ns):.2f} s"
            )
        role = "joints" if part in ("legs", "arm") else part
        section = "sensors" if part in ("odometry", *SENSORS) else "topics"
        topic = (self._profile.bindings(MAX_BOTTLES) | dict(self._profile.sensors.items())).get(role, NONE)
        return f"no {part} state " + (f"has come on {topic}" if topic != NONE else f"is bound: see {section}.{role}")

    def missing(self, parts: Collection[str], now_ns: int) -> list[str]:
        limits_s = {part: _SIGHT_TIMEOUT_S if part in SENSORS else self._limits.state_timeout_s for part in parts}
        late = (part for part, limit_s in limits_s.items() if self._senses.age_s(part, now_ns) > limit_s)
        return [self._silence(part, now_ns) for part in late]

    def present(self, inputs: Collection[str], now_ns: int) -> Iterator[Stop]:
        """All that keeps the driver from being armed, or disarms it."""
        senses, limits = self._senses, self._limits
        if now_ns - senses.remote_ns < _REMOTE_S * 1e9:
            yield Stop("stopped", "the remote control was touched")
        if senses.tilt_deg > limits.max_tilt_deg:
            yield Stop("stopped", f"the trunk tilts {senses.tilt_deg:.0f}°, past the limit of {limits.max_tilt_deg:g}°")
        for silence in self.missing(self.watched(inputs), now_ns):
            yield Stop("harness_error", silence)
        if self._profile.arm and "arm" in senses.heard and senses.arm_rad is None:
            yield Stop("harness_error", "the arm's state lacks a joint, or holds NaN; see the profile's joint_names")
        battery = self._profile.sensors.get("battery", NONE)
        if battery != NONE and now_ns - senses.battery_ns > _BATTERY_TIMEOUT_S * 1e9:
            yield Stop("harness_error", f"no battery state has come on {battery}")
        if senses.battery_percent < limits.min_battery_percent:
            low = f"{senses.battery_percent:.0f}%, below {limits.min_battery_percent:g}%"
            yield Stop("harness_error", f"the battery is at {low}")
        if senses.hottest_c > limits.max_motor_c:
            motor = max(senses.motors_c, key=senses.motors_c.__getitem__)
            yield Stop("harness_error", f"{motor} is at {senses.hottest_c:.0f} °C, above {limits.max_motor_c:g} °C")

    def under_way(self, base: Pose, area: Sequence[float], twist: Sequence[float], now_ns: int) -> Iterator[Stop]:
        """``base`` is in the scene, and ``twist`` is what the dog was last told."""
        x, y = base.values[:2]
        if not (area[0] <= x <= area[2] and area[1] <= y <= area[3]):
            yield Stop("stopped", f"the robot left the scene's bounds, at ({x:.2f}, {y:.2f})")
        # With a pose that has frozen, the bounds would protect nothing.
        walking = math.hypot(*twist[:2]) > _WALKING_M_S
        self._walking_since_ns = (self._walking_since_ns or now_ns) if walking else None
        if (
            self._walking_since_ns
            and now_ns - max(self._walking_since_ns, self._senses.base_changed_ns) > _FROZEN_S * 1e9
        ):
            yield Stop("harness_error", f"the base pose has not changed for {_FROZEN_S:g} s while the dog should walk")


class Limiter:
    """Turns an agent's wishes into setpoints. With no ``arm_rad``, the arm has been told nothing since it was held."""

    def __init__(self, profile: Profile, robot: Robot, senses: Senses) -> None:
        self._robot, self._senses = robot, senses
        self._max_twist = list(map(min, profile.safety.max_twist, robot.gait.max_twist))
        self._speeds = [min(speed, profile.safety.arm_speed_rad_s) for speed in robot.arm.speed_limits_rad_s]
        self.twist: Sequence[float] = STILL
        self.arm_rad: list[float] | None = None
        self.gripper_m: float | None = None
        self._goal_rad: list[float] | None = None
        self._speed_share, self._openings_m = 1.0, deque[float](maxlen=8)

    def take(self, action: Action, speed_share: float = 1.0) -> None:
        """``action`` must have passed ``checked``."""
        load = max(1.0, *(abs(asked) / limit for asked, limit in zip(action.twist, self._max_twist, strict=True)))
        self.twist = [asked / load for asked in action.twist]  # as a whole, so that the way keeps its shape
        if action.arm_rad is not None:
            ranges = self._robot.arm.ranges_rad
            self._goal_rad = [_clamp(angle, *ends) for angle, ends in zip(action.arm_rad, ranges, strict=True)]
            self._speed_share = speed_share
        if action.gripper_m is not None:
            self.gripper_m = _clamp(action.gripper_m, 0.0, self._robot.gripper.max_opening_m)
        if action.arm_rad is not None or action.gripper_m is not None:
            self.arm_rad = self.arm_rad or self._senses.arm_rad

    def advance(self, step_s: float) -> None:
        measured, opening_m = self._senses.arm_rad, self._senses.gripper_m
        if opening_m is not None:
            self._openings_m.append(opening_m)
        if self.arm_rad and self._goal_rad and measured:
            step_s = self._speed_share * min(step_s, 2 * CONTROL_PERIOD_S)
            gaps = [
                _clamp(goal, at - _LEAD_RAD, at + _LEAD_RAD) - now
                for now, goal, at in zip(self.arm_rad, self._goal_rad, measured, strict=True)
            ]
            # All joints slow down together, so that a level hand stays level.
            needed_s = max(abs(gap) / speed for gap, speed in zip(gaps, self._speeds, strict=True))
            share = step_s / needed_s if needed_s > step_s else 1.0
            self.arm_rad = [now + share * gap for now, gap in zip(self.arm_rad, gaps, strict=True)]

    def holding(self, arm_is_fresh: bool) -> tuple[list[float] | None, float | None]:
        """Where the arm would be held, if it has been told anything, and the opening: never more than it is now."""
        arm_rad = self.arm_rad and ((arm_is_fresh and self._senses.arm_rad) or self.arm_rad)
        target_m, now_m = self.gripper_m, self._senses.gripper_m
        if target_m is None or now_m is None:
            return arm_rad, now_m if target_m is None else target_m
        # Jaws that grip go on squeezing. Those that are still closing stop, after enough to hold what they just met.
        is_closing = self._openings_m and self._openings_m[0] - now_m > _CLOSING_M
        return arm_rad, min(now_m, max(target_m, now_m - _SQUEEZE_M) if is_closing else target_m)

    def forget(self) -> None:
        """Discards every target but a grip, which must go on squeezing."""
        self.gripper_m = None if self.gripper_m is None else self.holding(False)[1]
        self.twist, self.arm_rad, self._goal_rad = STILL, None, None
