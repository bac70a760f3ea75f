"""Joint readings that account for all the work done in a control period."""

from collections.abc import Sequence

import numpy as np

Joints = Sequence[Sequence[float]]


def over_period(steps: Sequence[Joints]) -> Joints:
    """From each step's positions, velocities and efforts: the last positions, mean speeds, and efforts to match.

    A servo does most of its work just after a new target, so the last step alone would hide up to a third of it.
    Each effort is a mean weighted by speed: it stays within the limit, and effort times speed is the mean power.
    """
    _, velocities, efforts = np.array(steps).transpose(1, 0, 2)
    speeds = np.abs(velocities)
    weights = speeds + 1e-12  # a joint at rest still has an effort
    sizes = np.abs(efforts)
    effort = np.minimum((sizes * weights).sum(axis=0) / weights.sum(axis=0), sizes.max(axis=0))
    return (
        steps[-1][0],
        np.copysign(speeds.mean(axis=0), velocities.sum(axis=0)).tolist(),
        np.copysign(effort, (efforts * weights).sum(axis=0)).tolist(),
    )
