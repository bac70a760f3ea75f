"""The rules file: every weight, limit and threshold of the scorer."""

import hashlib
from pathlib import Path
from typing import Annotated

from pydantic import Field, model_validator

from dogbench.task import files
from dogbench.task.files import Model, NonNegative, Positive

Fraction = Annotated[float, Field(gt=0, lt=1)]
Degrees = Annotated[float, Field(gt=0, lt=180)]


class Weights(Model):
    task_complete: NonNegative
    grasp_success: NonNegative
    time_efficiency: NonNegative
    path_efficiency: NonNegative
    motion_smoothness: NonNegative
    energy_efficiency: NonNegative
    stability: NonNegative
    collision_safety: NonNegative

    @model_validator(mode="after")
    def _sum_to_one(self) -> "Weights":
        total = sum(weight for _, weight in self)
        if abs(total - 1) > 1e-9:
            raise ValueError(f"must add up to 1, got {total:g}")
        return self


class Limits(Model):
    jerk_m_s3: Positive
    energy_j: Positive
    falls: Annotated[int, Field(ge=1)]
    collision_impulse_n_s: Positive


class GraspRules(Model):
    clearance_m: Positive
    hold_s: Positive
    free_fall_m_s2: Positive
    grip_slack_m: Positive


class DeliveryRules(Model):
    stand_s: Positive
    height_m: Positive
    tilt_deg: Degrees
    rest_m: Positive
    let_go_m: Positive
    near_start_m: Positive


class FallRules(Model):
    tilt_deg: Degrees
    height_fraction: Fraction
    recovered_tilt_deg: Degrees
    recovered_height_fraction: Fraction
    recovered_s: Positive
    steepest_descent: Positive


class MotionRules(Model):
    path_cutoff_hz: Positive
    jerk_cutoff_hz: Positive
    min_speed_m_s: Positive
    jump_m: Positive
    jump_m_s2: Positive
    sway_m: Positive
    noise_m: NonNegative


class DataRules(Model):
    max_gap_s: Positive
    min_rate_hz: Positive
    near_source_m: Positive


class Rules(Model):
    name: str
    weights: Weights
    limits: Limits
    grasp: GraspRules
    delivery: DeliveryRules
    fall: FallRules
    motion: MotionRules
    data: DataRules

    @property
    def fingerprint(self) -> str:
        """Tells an edited copy from the rules whose name it kept."""
        return hashlib.sha256(self.model_dump_json(exclude={"name"}).encode()).hexdigest()[:12]


def load_rules(name_or_path: str | Path = "v1") -> Rules:
    return files.load(Rules, "rules", name_or_path)
