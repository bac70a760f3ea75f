"""The ranges of a fan of beams in one plane."""

from collections.abc import Sequence

import numpy as np

from dogbench.sim.optics.bodies import Array, Bodies, every_entry
from dogbench.task.sensor_poses import axes_of


def fan(angles_rad: Array) -> Array:
    """(3, beams), in the lidar's own frame."""
    return np.array([np.cos(angles_rad), np.sin(angles_rad), np.zeros(len(angles_rad))], np.float32)


def ranges_m(bodies: Bodies, pose: Sequence[float], beams: Array) -> Array:
    """Infinite where a beam hits nothing."""
    origin_m, axes = np.array(pose[:3]), np.array(axes_of(pose[3:]))
    up = axes[:, 2]
    is_cut = abs((bodies.centres_m - origin_m) @ up) <= (abs(up @ bodies.axes) * bodies.halves_m).sum(1)
    found = every_entry(bodies, np.flatnonzero(is_cut), origin_m[:, None], axes.astype(np.float32) @ beams)
    return np.asarray(found.min(0, initial=np.inf))
