"""What a robot's lidar and camera give an agent. Each comes with where it was taken from, as the robot knows that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dogbench.task.sensor_poses import Pose

__all__ = ["Frame", "Pose", "Scan"]


@dataclass(frozen=True, slots=True)
class Scan:
    """``ranges_m`` (beams,) is infinite where a beam hit nothing. ``pose`` is the lidar's, in the base pose's frame."""

    time_s: float
    pose: Pose
    ranges_m: NDArray[np.float32]
    first_rad: float
    step_rad: float

    @property
    def angles_rad(self) -> NDArray[np.float64]:
        return np.asarray(self.first_rad + self.step_rad * np.arange(len(self.ranges_m)))


@dataclass(frozen=True, slots=True)
class Frame:
    """``color`` (height, width, 3) and ``depth_m`` (height, width), with NaN for no depth. Either may be absent.

    ``pose`` is that of the optical frame (x right, y down, z ahead), in the base pose's frame. ``intrinsics`` are
    fx, fy, cx and cy.
    """

    time_s: float
    pose: Pose
    color: NDArray[np.uint8] | None
    depth_m: NDArray[np.float32] | None
    intrinsics: tuple[float, float, float, float]
