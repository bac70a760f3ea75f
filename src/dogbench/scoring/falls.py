"""When the robot fell, and whether it got up again."""

import math
from dataclasses import dataclass

import numpy as np

from dogbench.episode.episode import Episode, Floats, Poses, Stamps
from dogbench.scoring.series import Flags, is_whole, sampled_at, spells, up_in_body
from dogbench.task.frames import SCENE_FRAME

_PLANAR = 1e-9
_LOWEST_DOG_M = 0.1


@dataclass(frozen=True)
class Fall:
    t_ns: int
    evidence: str
    up_again_ns: int | None = None


def _is_planar(base: Poses) -> bool:
    """Such odometry would look the same with the dog on its back."""
    level = not (np.abs(base.quat_xyzw[:, :2]) > _PLANAR).any()
    return level and bool(np.abs(base.position_m[:, 2]).max() < _PLANAR)


def _tilt_cosine(quat_xyzw: Floats) -> Floats:
    """Against the starting attitude, so that it holds however the sensor is mounted."""
    up = up_in_body(quat_xyzw)
    x, y, z = up[np.isfinite(up[:, 2]).argmax()]
    return np.asarray(up[:, 0] * x + up[:, 1] * y + up[:, 2] * z)


def _height_fraction(episode: Episode, base: Poses) -> Floats:
    """The trunk's height above the local ground, as a share of its standing height."""
    robot, z = episode.setup.robot, base.position_m[:, 2]
    standing_m = robot.standing_height_m if robot else float(z[0])
    if standing_m < _LOWEST_DOG_M:
        return np.full(len(z), np.nan)
    if robot and episode.setup.scene and base.frame == SCENE_FRAME and z.min() > 0:
        return z / standing_m
    # With no known floor, the ground may fall away as steeply as stairs do, but only as the robot travels.
    stride = max(1, len(z) * 50_000_000 // max(1, int(base.t_ns[-1])))  # 50 ms apart, so that noise is not travel
    track = base.position_m[::stride]
    travel = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(track[:, :2], axis=0).T))])
    lifted = z + episode.setup.rules.fall.steepest_descent * np.interp(base.t_ns, base.t_ns[::stride], travel)
    return np.asarray(1 - (np.maximum.accumulate(lifted) - lifted) / standing_m)


def _lying_on_command(episode: Episode, t_ns: Stamps) -> Flags:
    lying = np.zeros(len(t_ns), dtype=bool)
    for mark in episode.marks("lie_down", "stand_up"):
        lying[t_ns >= mark.t_ns] = mark.kind == "lie_down"
    return lying


def _signs(episode: Episode) -> tuple[Stamps, Floats, Floats, Floats] | None:
    """Times, and at each the cosine of the tilt, the height fraction and the trunk's impulse; NaN where unknown."""
    base, imu, contacts = episode.base, episode.imu, episode.contacts
    if base and not _is_planar(base):
        t_ns, tilt, height = base.t_ns, _tilt_cosine(base.quat_xyzw), _height_fraction(episode, base)
    elif clock := imu or contacts:
        t_ns = clock.t_ns
        tilt = height = np.full(len(t_ns), np.nan)
    else:
        return None
    max_gap_s, trunk = episode.setup.rules.data.max_gap_s, np.full(len(t_ns), np.nan)
    # A yaw-only pose says nothing about tilt, even where its height is true.
    if imu and not (tilt < 1 - _PLANAR).any():
        tilt = np.fmin(tilt, sampled_at(t_ns, imu.t_ns, _tilt_cosine(imu.quat_xyzw), max_gap_s))
    if contacts:
        trunk = sampled_at(t_ns, contacts.t_ns, contacts.trunk_on_ground_n_s, max_gap_s)
        hits = np.searchsorted(t_ns, contacts.t_ns[contacts.trunk_on_ground_n_s > 0])
        trunk[hits[hits < len(t_ns)]] = 1.0
    return t_ns, tilt, height, trunk


def _sensed(episode: Episode, t_ns: Stamps, tilt: Floats, height: Floats, trunk: Floats) -> list[Fall]:
    rules = episode.setup.rules.fall
    tipped, sunk, grounded = tilt < math.cos(math.radians(rules.tilt_deg)), height < rules.height_fraction, trunk > 0
    down = tipped | sunk | grounded
    if not down.any():
        return []
    lying = _lying_on_command(episode, t_ns)
    unsteady = (tilt < math.cos(math.radians(rules.recovered_tilt_deg))) | (height < rules.recovered_height_fraction)
    steady = ~(unsteady | grounded | lying)
    recoveries = np.array([first for first, _ in spells(t_ns, steady, 1e6, rules.recovered_s)], dtype=int)
    downs, falls, index = np.flatnonzero(down), [], 0
    while (next_down := np.searchsorted(downs, index)) < len(downs):
        at = int(downs[next_down])
        later = recoveries[np.searchsorted(recoveries, at) :]
        # Lying at the start, or lying down on command, is no fall; rolling over from there is.
        if (at > 0 and not lying[at]) or tipped[at]:
            signs = {f"tilted more than {rules.tilt_deg:g}°": tipped, "touched the ground": grounded, "sank": sunk}
            evidence = next(sign for sign, flags in signs.items() if flags[at])
            falls.append(Fall(int(t_ns[at]), f"the trunk {evidence}", int(t_ns[later[0]]) if len(later) else None))
        if not len(later):
            break
        index = int(later[0])
    return falls


def find_falls(episode: Episode, end_ns: int) -> tuple[list[Fall], bool]:
    """The falls, and whether the evidence is whole enough to say that there were no others."""
    falls: list[Fall] = []
    if signs := _signs(episode):
        t_ns, tilt, height, trunk = signs
        falls = _sensed(episode, t_ns, tilt, height, trunk)
        seen = np.isfinite(tilt) | np.isfinite(height) | np.isfinite(trunk)
        if is_whole(t_ns[seen], end_ns, episode.setup.rules.data.max_gap_s):
            return falls, True
    if marks := episode.marks("fell", "no_fall"):
        called = [Fall(mark.t_ns, "the referee's mark") for mark in marks if mark.kind == "fell"]
        return max(called, falls, key=len), True
    return falls, False
