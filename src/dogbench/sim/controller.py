"""The robot's own controller: from an action to motor commands that respect the robot's limits."""

import math
from collections.abc import Iterator

from dogbench.episode.action import STILL, Action
from dogbench.sim.backend import STEP_S, STEPS_A_TICK, Motors, State
from dogbench.sim.gait import Trot
from dogbench.task.robot import ARM, FINGERS, JOINTS, LEG_JOINTS, Robot
from dogbench.task.task import CONTROL_PERIOD_S

_INDEX = {name: index for index, name in enumerate(JOINTS)}
_LEGS = len(LEG_JOINTS)
_RISING_RAD_S = 1.5  # at the joints' top speed, a crouching dog would leap


def _clamp(value: float, lower: float, upper: float) -> float:
    return lower if value < lower else upper if value > upper else value


class Controller:
    def __init__(self, robot: Robot, gait: Trot | None = None) -> None:
        self._robot, self._limits = robot, robot.joint_limits
        self._gait = gait or Trot(robot)
        self._walking, self._rising = True, False
        self._torques: dict[int, float] = {}
        self.twist = STILL
        self.setpoints = [*self._gait.angles, *robot.arm.stowed_rad, *[robot.gripper.max_opening_m / 2] * 2]
        self._goals: dict[int, float] = {}

    def motors(self, action: Action, state: State) -> Iterator[Motors]:
        """The commands for each physics step of one control period."""
        self._take(action, state)
        rates, setpoints, gait = self._rates(), self.setpoints, self._gait
        trotting = self._walking and not gait.standing
        if not (trotting or rates):
            yield from [Motors(setpoints.copy(), [0.0] * len(setpoints), self._torques)] * STEPS_A_TICK
            return
        for _ in range(STEPS_A_TICK):
            # A servo pulls towards the setpoint of now, and is fed the speed that leads to the next.
            now = setpoints.copy()
            velocities = [0.0] * len(now)
            if trotting:
                setpoints[:_LEGS] = angles = gait.advance()
                velocities[:_LEGS] = [(a - b) / STEP_S for a, b in zip(angles, now)]  # noqa: B905
            for joint, rate in rates:
                setpoints[joint] += rate * STEP_S
                velocities[joint] = rate
            yield Motors(now, velocities, self._torques)

    def _take(self, action: Action, state: State) -> None:
        if action.is_joint_level:
            self._walking, self._rising, self.twist = False, False, STILL
        else:
            self._walk(action, state)
        if action.arm_rad is not None:
            for joint, angle in enumerate(action.arm_rad, ARM.start):
                self._servo(joint, angle, state)
        if action.gripper_m is not None:
            for joint in range(FINGERS.start, FINGERS.stop):
                self._servo(joint, action.gripper_m / 2, state)
                if self._goals[joint] > state.joints[0][joint] > self.setpoints[joint]:
                    self.setpoints[joint] = state.joints[0][joint]  # let go at once, however hard it squeezed
        for name, position in (action.joint_positions or {}).items():
            self._servo(_INDEX[name], position, state)
        for name, torque in (action.joint_torques or {}).items():
            joint = _INDEX[name]
            self._torques[joint] = _clamp(torque, -self._limits[joint].effort, self._limits[joint].effort)
            self._goals.pop(joint, None)

    def _servo(self, joint: int, goal: float, state: State) -> None:
        if self._torques.pop(joint, None) is not None:
            self.setpoints[joint] = state.joints[0][joint]
        limits = self._limits[joint]
        self._goals[joint] = _clamp(goal, limits.lower, limits.upper)

    def _walk(self, action: Action, state: State) -> None:
        if not self._walking:
            # Back from the joint level: the gait starts once the legs have returned to their stance.
            if not self._rising:
                self._gait.reset(state.base_pose)
                self._rising = True
            for joint in range(_LEGS):
                self._servo(joint, self.setpoints[joint], state)
            gaps = [angle - now for angle, now in zip(self._gait.angles, self.setpoints, strict=False)]
            periods = max(map(abs, gaps)) / (_RISING_RAD_S * CONTROL_PERIOD_S)
            for joint, gap in enumerate(gaps):
                self._goals[joint] = self.setpoints[joint] + gap / max(1.0, periods)
            self._walking = periods < 1e-9
            return
        gait = self._robot.gait
        # Scaled as a whole: each limit holds alone, but a dog at all three at once would fall.
        load = math.hypot(*(asked / limit for asked, limit in zip(action.twist, gait.max_twist, strict=True)))
        vx, vy, yaw_rate = (
            now + _clamp(asked / max(1.0, load) - now, -limit * CONTROL_PERIOD_S, limit * CONTROL_PERIOD_S)
            for now, asked, limit in zip(self.twist, action.twist, gait.max_acceleration, strict=True)
        )
        self.twist = (vx, vy, yaw_rate)
        self._gait.steer(self.twist, state)

    def _rates(self) -> list[tuple[int, float]]:
        """The speed of each setpoint that has yet to reach its goal."""
        rates = []
        for joint, goal in list(self._goals.items()):
            rate, limit = (goal - self.setpoints[joint]) / CONTROL_PERIOD_S, self._limits[joint].speed
            if abs(rate) < 1e-9:
                del self._goals[joint]
            else:
                rates.append((joint, _clamp(rate, -limit, limit)))
        return rates

    @property
    def torques(self) -> dict[int, float]:
        return self._torques
