"""A trot with Raibert's foot placement, which plays the part of a vendor's walking controller.

It runs in every physics step, so it is written on plain floats: small NumPy arrays are ten times slower.
"""

import math
from collections.abc import Sequence
from math import acos, atan2, cos, sin, sqrt

from dogbench.sim.backend import STEP_S, State
from dogbench.sim.footholds import homes
from dogbench.task.frames import GRAVITY_M_S2
from dogbench.task.robot import ARM, LEGS, Robot
from dogbench.task.task import CONTROL_PERIOD_S

DIAGONALS = ((0, 3), (1, 2))
_SPEED_GAIN_S = 0.16
_BLEND = 0.35
# The share of a pair's turn spent in the air. With no spell on four feet, the dog rocks when it sidesteps and turns.
_AIRBORNE = 0.78
_LEAN = 0.5
_STILL = 1e-3
# A standing dog that is shoved to this speed steps to catch itself.
_SHOVED_M_S = 0.3


class Trot:
    def __init__(self, robot: Robot) -> None:
        legs = robot.legs
        self._hip_m, self._thigh_m, self._calf_m = legs.lengths_m
        signs = [(1 if leg[0] == "F" else -1, 1 if leg[1] == "L" else -1) for leg in LEGS]
        self._hips = [(end * legs.hip_position_m[0], side * legs.hip_position_m[1], side) for end, side in signs]
        self._homes = homes(robot)
        self._depth_m = robot.standing_height_m - legs.foot_radius_m
        # Odd, so that footfalls drift through the control period. Locked to it, they hide a sixth of the energy.
        self._swing_steps = max(2, round(robot.gait.period_s / 2 / STEP_S)) | 1
        half_s = self._swing_steps * STEP_S
        # For each step of a pair's turn: how far its swing has come, its height, and the time until mid-stance.
        self._swing, self._airborne = [], []
        for step in range(1, self._swing_steps + 1):
            phase = step / self._swing_steps
            u = min(1.0, max(0.0, 0.5 + (phase - 0.5) / _AIRBORNE))
            lift_m = robot.gait.foot_lift_m * math.sin(math.pi * u) ** 2
            self._swing.append((u * u * (3 - 2 * u), lift_m, (1.5 - phase) * half_s))
            self._airborne.append(u)
        # How far each half of the arm, held level, moves the robot's centre of mass.
        arm, (_, upper_kg, elbow_kg, forearm_kg, *hand_kgs) = robot.arm, robot.arm.masses_kg
        hand_kg = sum(hand_kgs) + 2 * robot.gripper.finger_mass_kg
        self._upper_m = arm.upper_arm_m * (upper_kg / 2 + elbow_kg + forearm_kg + hand_kg) / robot.mass_kg
        self._fore_m = arm.forearm_m * (elbow_kg / 4 + 3 * forearm_kg / 4 + hand_kg) / robot.mass_kg
        self.reset()

    def reset(self, pose: Sequence[float] | None = None) -> None:
        """Stand on all four feet. On a level floor the trunk's pose does not matter."""
        # Feet are x + iy in the base's frame; a swinging foot's entry is the spot that it left.
        self._feet = list(self._homes)
        self._velocity = self._spin = self._shift = self._correction = self._acceleration = 0j
        self._wanted = (0j, 0j, 0j)
        self._step = self._pair = self._steps_to_rest = 0
        self.angles = [
            angle for leg, home in enumerate(self._homes) for angle in self._angles(leg, home, self._depth_m)
        ]

    @property
    def standing(self) -> bool:
        return not self._steps_to_rest

    def steer(self, twist: Sequence[float], state: State) -> None:
        """Take the twist to walk at, and the one measured; called once a control period."""
        vx, vy, yaw_rate = twist
        measured = complex(*state.base_twist[:2])
        if abs(vx) + abs(vy) + abs(yaw_rate) > _STILL or abs(measured) > _SHOVED_M_S:
            # Finish this swing, then bring each pair home.
            self._steps_to_rest = 3 * self._swing_steps - self._step
        velocity, spin = complex(vx, vy), 1j * yaw_rate
        # Feet land ahead of a dog that is too fast, and behind one that is to speed up.
        self._acceleration += _BLEND * ((velocity - self._wanted[0]) / CONTROL_PERIOD_S - self._acceleration)
        acceleration = self._acceleration + spin * velocity
        too_fast = measured - velocity
        shift = _SPEED_GAIN_S * too_fast - _LEAN * acceleration * self._depth_m / GRAVITY_M_S2
        # The stance is narrow, so the feet must follow an arm that is held out to one side.
        yaw, shoulder, elbow = state.joints[0][ARM.start : ARM.start + 3]
        shift += 1j * sin(yaw) * (self._upper_m * cos(shoulder) + self._fore_m * cos(shoulder + elbow))
        self._wanted = (velocity, spin, shift)

    def advance(self) -> list[float]:
        """The twelve leg angles one physics step later."""
        if not self._steps_to_rest:
            return self.angles
        self._steps_to_rest -= 1
        # Steps in the inputs would put torque spikes between the recorded samples, where no energy is counted.
        velocity, spin, shift = self._wanted
        self._velocity += _BLEND * (velocity - self._velocity)
        self._spin += _BLEND * (spin - self._spin)
        self._shift += _BLEND * (shift - self._shift)
        self._correction += _BLEND * (self._shift - self._correction)
        self.angles = angles = self._stride()
        self._step += 1
        if self._step == self._swing_steps:
            self._step, self._pair = 0, 1 - self._pair
        return angles

    def _stride(self) -> list[float]:
        progress, lift_m, lead_s = self._swing[self._step]
        swinging, feet, angles = DIAGONALS[self._pair], self._feet, list[float]()
        velocity, spin, landed = self._velocity, self._spin, self._step + 1 == self._swing_steps
        for leg, home in enumerate(self._homes):
            foot = feet[leg] = feet[leg] - (velocity + spin * feet[leg]) * STEP_S
            if leg in swinging:
                foot += progress * (home + (velocity + spin * home) * lead_s + self._correction - foot)
                angles += self._angles(leg, foot, self._depth_m - lift_m)
                if landed:
                    feet[leg] = foot
            else:
                angles += self._angles(leg, foot, self._depth_m)
        return angles

    def _angles(self, leg: int, foot: complex, depth_m: float) -> tuple[float, float, float]:
        """Inverse kinematics, with the knee pointing backwards."""
        hip_x, hip_y, side = self._hips[leg]
        x, y, offset, thigh, calf = (
            foot.real - hip_x,
            foot.imag - hip_y,
            side * self._hip_m,
            self._thigh_m,
            self._calf_m,
        )
        drop_sq = y * y + depth_m * depth_m - offset * offset
        drop = sqrt(drop_sq) if drop_sq > 0 else 0.0
        cos_knee = (x * x + drop_sq - thigh * thigh - calf * calf) / (2 * thigh * calf)
        cos_knee = 0.99 if cos_knee > 0.99 else -0.99 if cos_knee < -0.99 else cos_knee
        bend = atan2(calf * sqrt(1 - cos_knee * cos_knee), thigh + calf * cos_knee)
        return atan2(y, depth_m) - atan2(offset, drop), bend - atan2(x, drop), -acos(cos_knee)
