"""One step's result: a body's mean pose, or figures from a tape measure; and the file that keeps them."""

import math
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import Field, ValidationError

from dogbench.errors import InputError
from dogbench.rig.sampler import Sampler
from dogbench.rig.survey import rotations
from dogbench.rig.survey.steps import Step
from dogbench.scoring.series import has_orientation, is_whole
from dogbench.task import files
from dogbench.task.files import Model
from dogbench.task.frames import Quaternion, Vector
from dogbench.task.profile import bottle_roles

POINTS_FILE = "points.json"
_FEWEST_POSES = 3
_DRIFT_M, _SHAKE_M, _SHAKE_DEG = 0.004, 0.01, 3.0
_SAME_M, _SAME_DEG = 0.01, 5.0
_RANGES_M = {"length": (0.1, 10.0), "depth": (0.1, 10.0), "height": (0.05, 2.0), "x": (-30.0, 30.0), "y": (-30.0, 30.0)}


class Reading(Model):
    """A body's pose as its tracker gives it. The dog's comes with what the robot itself says, if it does."""

    position_m: Vector
    quat_xyzw: Quaternion
    frame: str
    noise_m: float = 0.0
    imu_xyzw: Quaternion | None = None
    odometry: tuple[float, float, float, float, float, float, float] | None = None


class MisfitError(InputError):
    """Points that no room explains. ``keys`` are the steps to doubt."""

    def __init__(self, cause: str, *keys: str) -> None:
        super().__init__(cause)
        self.keys = keys


def reading_of(sample: Sampler, role: str) -> Reading:
    """Refuses a body that moves or is lost."""
    episode, max_gap_s = sample.episode(), sample.setup.rules.data.max_gap_s
    name = "the dog" if role == "base" else "the bottle"
    poses = episode.base if role == "base" else episode.bottles.get(bottle_roles(sample.setup.bottles).index(role))
    span_ns = sample.ended_ns - sample.began_ns
    if not poses or len(poses) < _FEWEST_POSES or not is_whole(poses.t_ns - sample.began_ns, span_ns, max_gap_s):
        raise InputError(f"the tracker lost {name} ({len(poses or ())} poses came); step out of the cameras' way")
    early, late = (half.mean(axis=0) for half in np.array_split(poses.position_m, 2))
    noise_m, quat = math.sqrt(poses.position_m.var(axis=0).sum()), rotations.mean(poses.quat_xyzw)
    shake_deg = math.sqrt(np.mean([rotations.degrees_apart(quat, each) ** 2 for each in poses.quat_xyzw.tolist()]))
    if np.linalg.norm(late - early) > _DRIFT_M or noise_m > _SHAKE_M or shake_deg > _SHAKE_DEG:
        raise InputError(f"{name} is moving, by {1000 * noise_m:.0f} mm and {shake_deg:.0f}° rms; let it come to rest")
    own: dict[str, object] = {}
    if role == "base" and episode.imu and (known := has_orientation(episode.imu.quat_xyzw)).any():
        own["imu_xyzw"] = rotations.mean(episode.imu.quat_xyzw[known])
    if role == "base" and sample.senses.age_s("odometry", sample.ended_ns) < max_gap_s:
        own["odometry"] = sample.senses.poses["odometry"].values
    position = poses.position_m.mean(axis=0).tolist()
    return Reading.model_validate(
        {"position_m": position, "quat_xyzw": quat, "frame": poses.frame, "noise_m": noise_m, **own}
    )


def check_moved(reading: Reading, earlier: Mapping[str, Reading]) -> None:
    for key, other in earlier.items():
        is_there = math.dist(reading.position_m, other.position_m) < _SAME_M
        if is_there and rotations.degrees_apart(reading.quat_xyzw, other.quat_xyzw) < _SAME_DEG:
            raise InputError(f"it is seen just as for {key!r}: it was not moved, or the tracker repeats its last pose")


def figures_of(step: Step, text: str) -> tuple[float, ...]:
    try:
        figures = tuple(float(word) for word in text.replace(", ", " ").split())
    except ValueError:
        figures = ()
    if len(figures) != len(step.figures):
        raise InputError(
            f"type {len(step.figures)} numbers such as 0.75, with spaces between: {' '.join(step.figures)}"
        )
    for name, figure in zip(step.figures, figures, strict=True):
        lowest, highest = _RANGES_M[name]
        if not lowest <= figure <= highest:
            raise InputError(f"{name} must be in metres, from {lowest:g} to {highest:g}; got {figure:g}")
    return figures


class Points(Model):
    """By step. ``survey`` says what they are of, so that no other survey takes them up."""

    survey: str
    readings: dict[str, Reading] = Field(default_factory=dict)
    figures: dict[str, tuple[float, ...]] = Field(default_factory=dict)

    def has(self, step: Step) -> bool:
        return step.key in self.readings if step.body else len(self.figures.get(step.key, ())) == len(step.figures)

    @staticmethod
    def resumed(folder: Path, survey: str) -> "Points":
        path = folder / POINTS_FILE
        if not path.exists():
            return Points(survey=survey)
        try:
            points = Points.model_validate_json(path.read_bytes(), strict=False)
        except ValidationError as error:
            raise InputError(f"{path}: {files.explain(error)}; choose another folder") from None
        if points.survey != survey:
            raise InputError(f"{path}: holds the points of {points.survey}, not of {survey}; choose another folder")
        return points

    def save(self, folder: Path) -> None:
        """Whole or not at all."""
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{POINTS_FILE}"
        with draft.open("w", encoding="utf-8") as file:
            file.write(self.model_dump_json(indent=1, exclude_defaults=True) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(folder / POINTS_FILE)
