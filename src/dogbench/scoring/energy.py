"""The mechanical work of the joints."""

from collections import defaultdict

import numpy as np

from dogbench.episode.episode import Episode, Floats, Stamps
from dogbench.scoring.series import is_whole
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS


def _integral(t_ns: Stamps, power_w: Floats, end_ns: int) -> float:
    """By trapezoids; the first and last values are held out to the episode's ends."""
    inner = (np.diff(t_ns) * (power_w[1:] + power_w[:-1])).sum() / 2
    return float(inner + t_ns[0] * power_w[0] + (end_ns - t_ns[-1]) * power_w[-1]) / 1e9


def energy_j(episode: Episode, end_ns: int) -> tuple[float | None, list[str]]:
    """The integral of the sum of abs(torque * speed), or else the joints for which it cannot be had."""
    max_gap_s = episode.setup.rules.data.max_gap_s
    reported = {name for group in episode.joints for name in group.names}
    needed = {*LEG_JOINTS, *ARM_JOINTS} if episode.setup.robot else reported
    parts: dict[tuple[str, ...], list[tuple[Stamps, Floats]]] = defaultdict(list)
    with np.errstate(invalid="ignore", over="ignore"):
        for group in episode.joints:
            power = group.effort * group.velocity
            total = np.einsum("ij->i", np.abs(power, out=power))
            if len(episode.joints) == 1 and np.isfinite(total).all():
                parts[group.names].append((group.t_ns, total))
            else:
                for name, column in zip(group.names, power.T, strict=True):
                    known = np.isfinite(column)
                    parts[(name,)].append((group.t_ns[known], column[known]))

        total_j, missing = 0.0, needed - reported
        for names, pieces in sorted(parts.items()):
            t_ns, power_w = (np.concatenate(column) for column in zip(*pieces, strict=True))
            if len(pieces) > 1:
                t_ns, firsts = np.unique(t_ns, return_index=True)
                power_w = power_w[firsts]
            if is_whole(t_ns, end_ns, max_gap_s):
                total_j += _integral(t_ns, power_w, end_ns)
            else:
                missing |= needed.intersection(names)
    return (total_j if reported and not missing and np.isfinite(total_j) else None), sorted(missing)
