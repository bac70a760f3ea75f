"""The robot file: the figures from which the model, the gait and the ideal path are made."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from dogbench.task import files
from dogbench.task.files import Angle, FieldError, Model, NonNegative, Point, Positive, Positive3
from dogbench.task.mounts import Camera, Lidar

LEGS = ("FL", "FR", "RL", "RR")
LEG_JOINTS = tuple(f"{leg}_{part}_joint" for leg in LEGS for part in ("hip", "thigh", "calf"))
ARM_JOINTS = ("arm_yaw", "arm_shoulder", "arm_elbow", "arm_forearm_roll", "arm_wrist_pitch", "arm_wrist_roll")
FINGER_JOINTS = ("finger_left", "finger_right")
JOINTS = (*LEG_JOINTS, *ARM_JOINTS, *FINGER_JOINTS)
ARM = slice(len(LEG_JOINTS), len(LEG_JOINTS) + len(ARM_JOINTS))
FINGERS = slice(ARM.stop, len(JOINTS))


def _ordered(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError(f"must be [lower, upper], got {list(limits)}")
    return limits


Range = Annotated[tuple[Angle, Angle], AfterValidator(_ordered)]
Positive6 = tuple[Positive, Positive, Positive, Positive, Positive, Positive]


class Footprint(Model):
    front_m: Positive
    rear_m: Positive
    half_width_m: Positive


class Trunk(Model):
    size_m: Positive3
    mass_kg: Positive


class Legs(Model):
    hip_position_m: tuple[Positive, Positive]
    lengths_m: Positive3
    masses_kg: Positive3
    foot_radius_m: Positive
    rotor_inertia_kg_m2: NonNegative
    ranges_rad: tuple[Range, Range, Range]
    torque_limits_n_m: Positive3
    speed_limits_rad_s: Positive3


class Arm(Model):
    shoulder_position_m: Point
    upper_arm_m: Positive
    forearm_m: Positive
    hand_m: Positive
    masses_kg: Positive6
    ranges_rad: tuple[Range, Range, Range, Range, Range, Range]
    torque_limits_n_m: Positive6
    speed_limits_rad_s: Positive6
    stowed_rad: tuple[Angle, Angle, Angle, Angle, Angle, Angle]
    payload_kg: Positive

    @model_validator(mode="after")
    def _stowed_within_range(self) -> "Arm":
        for index, (angle, (lower, upper)) in enumerate(zip(self.stowed_rad, self.ranges_rad, strict=True)):
            if not lower <= angle <= upper:
                raise FieldError(f"stowed_rad[{index}]", f"{angle:g} is outside the range {lower:g} to {upper:g}")
        return self


class Gripper(Model):
    max_opening_m: Positive
    force_n: Positive
    speed_m_s: Positive
    finger_mass_kg: Positive


class Gait(Model):
    period_s: Positive
    foot_lift_m: Positive
    max_twist: Positive3
    max_acceleration: Positive3


@dataclass(frozen=True, slots=True)
class JointLimits:
    """In rad, rad/s and N·m; for a finger in m, m/s and N."""

    lower: float
    upper: float
    speed: float
    effort: float


class Robot(Model):
    name: str
    description: str = ""
    standing_height_m: Positive
    footprint: Footprint
    working_reach_m: Positive
    trunk: Trunk
    legs: Legs
    arm: Arm
    gripper: Gripper
    gait: Gait
    camera: Camera = Field(default_factory=Camera)
    lidar: Lidar = Field(default_factory=Lidar)

    @model_validator(mode="after")
    def _can_stand_and_reach(self) -> "Robot":
        _, thigh, calf = self.legs.lengths_m
        lowest, highest = (
            math.sqrt(thigh**2 + calf**2 + 2 * thigh * calf * math.cos(knee)) + self.legs.foot_radius_m
            for knee in self.legs.ranges_rad[2]
        )
        if not lowest < self.standing_height_m < highest:
            raise FieldError("standing_height_m", f"these legs stand between {lowest:.3f} and {highest:.3f} m")
        arm = self.arm
        longest = arm.shoulder_position_m[0] + arm.upper_arm_m + arm.forearm_m + arm.hand_m
        if self.working_reach_m > longest:
            raise FieldError("working_reach_m", f"the stretched arm ends {longest:.3f} m from the trunk's centre")
        return self

    @cached_property
    def joint_limits(self) -> tuple[JointLimits, ...]:
        """In the order of ``JOINTS``."""
        legs, arm = (
            [
                JointLimits(*limits, speed, torque)
                for limits, speed, torque in zip(
                    limb.ranges_rad, limb.speed_limits_rad_s, limb.torque_limits_n_m, strict=True
                )
            ]
            for limb in (self.legs, self.arm)
        )
        finger = JointLimits(0.0, self.gripper.max_opening_m / 2, self.gripper.speed_m_s / 2, self.gripper.force_n)
        return (*legs * 4, *arm, finger, finger)

    @property
    def highest_step_m(self) -> float:
        """A change of the ground by more than this is a wall or a drop."""
        return 0.3 * self.standing_height_m

    @property
    def mass_kg(self) -> float:
        limbs = 4 * sum(self.legs.masses_kg) + sum(self.arm.masses_kg)
        return self.trunk.mass_kg + limbs + 2 * self.gripper.finger_mass_kg

    @property
    def full_reach_m(self) -> float:
        """No held bottle can be farther than this from the trunk's centre."""
        arm = self.arm
        beyond_jaws = self.gripper.max_opening_m
        return math.hypot(*arm.shoulder_position_m) + arm.upper_arm_m + arm.forearm_m + arm.hand_m + beyond_jaws

    def reach_at(self, height_m: float) -> float:
        """The planar working reach, with a level hand, for a bottle whose centre is at that height."""
        arm = self.arm
        rise = height_m - self.standing_height_m - arm.shoulder_position_m[2]
        squared = (arm.upper_arm_m + arm.forearm_m) ** 2 - rise**2
        if squared <= 0:
            return 0.0
        return min(self.working_reach_m, arm.shoulder_position_m[0] + math.sqrt(squared) + arm.hand_m)


def load_robot(name_or_path: str | Path) -> Robot:
    return files.load(Robot, "robots", name_or_path)
