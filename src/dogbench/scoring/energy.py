"""The mechanical work of the joints."""

from collections import Counter, defaultdict

import numpy as np

from dogbench.episode.episode import Episode, Floats, Joints, Stamps
from dogbench.scoring.series import chunks, is_whole
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS


def _integral(t_ns: Stamps, power_w: Floats, end_ns: int) -> float:
    """By trapezoids; the first and last values are held out to the episode's ends."""
    inner = (np.diff(t_ns) * (power_w[1:] + power_w[:-1])).sum() / 2
    return float(inner + t_ns[0] * power_w[0] + (end_ns - t_ns[-1]) * power_w[-1]) / 1e9


def _power_w(group: Joints, columns: slice | list[int] = slice(None)) -> Floats:
    """Summed over some of a group's joints."""
    total = np.empty(len(group))
    for rows in chunks(len(group)):
        # One memory order, so that the sum rounds alike however the columns were decoded.
        power = np.multiply(group.effort[rows, columns], group.velocity[rows, columns], order="C")
        total[rows] = np.einsum("ij->i", np.abs(power, out=power))
    return total


def _parts(groups: tuple[Joints, ...]) -> dict[tuple[str, ...], list[tuple[Stamps, Floats]]]:
    """Known power by joints' names. Those that are always known, and in one group only, are summed at once."""
    parts: dict[tuple[str, ...], list[tuple[Stamps, Floats]]] = defaultdict(list)
    mentions = Counter(name for group in groups for name in group.names)
    for group in groups:
        finite = np.isfinite(np.einsum("ij,ij->j", group.effort, group.velocity))
        plain = [column for column, name in enumerate(group.names) if finite[column] and mentions[name] == 1]
        if plain:
            power_w = _power_w(group) if len(plain) == len(group.names) else _power_w(group, plain)
            parts[tuple(group.names[column] for column in plain)].append((group.t_ns, power_w))
        for column, name in enumerate(group.names):
            if column not in plain:
                power_w = np.abs(group.effort[:, column] * group.velocity[:, column])
                known = np.isfinite(power_w)
                parts[(name,)].append((group.t_ns[known], power_w[known]))
    return parts


def energy_j(episode: Episode, end_ns: int) -> tuple[float | None, list[str]]:
    """The integral of the sum of abs(torque * speed), or else the joints for which it cannot be had."""
    max_gap_s = episode.setup.rules.data.max_gap_s
    reported = {name for group in episode.joints for name in group.names}
    needed = {*LEG_JOINTS, *ARM_JOINTS} if episode.setup.robot else reported
    total_j, missing = 0.0, needed - reported
    with np.errstate(invalid="ignore", over="ignore"):
        for names, pieces in sorted(_parts(episode.joints).items()):
            t_ns, power_w = (np.concatenate(column) for column in zip(*pieces, strict=True))
            if len(pieces) > 1:
                t_ns, firsts = np.unique(t_ns, return_index=True)
                power_w = power_w[firsts]
            if is_whole(t_ns, end_ns, max_gap_s):
                total_j += _integral(t_ns, power_w, end_ns)
            else:
                missing |= needed.intersection(names)
    return (total_j if reported and not missing and np.isfinite(total_j) else None), sorted(missing)
