"""What each sensor says of the trunk, sample by sample. No sample's reading depends on later ones."""

import math
from dataclasses import dataclass

import numpy as np

from dogbench.episode.episode import Episode, Floats, Poses, Stamps
from dogbench.scoring.series import has_orientation, ns, tilt_cosine
from dogbench.task.frames import SCENE_FRAME, into_frame
from dogbench.task.rules import FallRules
from dogbench.task.terrain import Terrain

_PLANAR = 1e-9
_LOWEST_DOG_M = 0.1
_TRAVEL_STEP_S = 0.5  # long enough that position noise stays far below the least walking speed


@dataclass(frozen=True)
class Sign:
    """The times at which one sensor reported at all, showed the trunk not yet steady, and showed it down."""

    evidence: str
    seen_ns: Stamps
    unsteady_ns: Stamps
    down_ns: Stamps
    tipped: bool = False


def _tilt(t_ns: Stamps, quat_xyzw: Floats, rules: FallRules, source: str) -> list[Sign]:
    """Against the starting attitude, so that it holds however the sensor is mounted."""
    known = has_orientation(quat_xyzw)
    if not known.any():
        return []
    if not known.all():
        t_ns, quat_xyzw = t_ns[known], quat_xyzw[known]
    cosine = tilt_cosine(quat_xyzw, into_frame((quat_xyzw[0] / math.hypot(*quat_xyzw[0])).tolist(), (0.0, 0.0, 1.0)))
    unsteady, down = (cosine < math.cos(math.radians(limit)) for limit in (rules.recovered_tilt_deg, rules.tilt_deg))
    evidence = f"the trunk tilted more than {rules.tilt_deg:g}°, by the {source}"
    return [Sign(evidence, t_ns, t_ns[unsteady | down], t_ns[down], tipped=True)]


def _travel_m(base: Poses, min_speed_m_s: float) -> Floats:
    """The running planar distance, over steps so long that noise is not travel."""
    points = base.position_m[:, 0] + 1j * base.position_m[:, 1]
    begins = np.diff(base.t_ns // ns(_TRAVEL_STEP_S), prepend=-1) > 0
    corners, leg = points[begins], np.cumsum(begins) - 1
    lengths = np.abs(np.diff(corners, prepend=corners[0]))
    lengths[lengths < min_speed_m_s * _TRAVEL_STEP_S] = 0
    return np.asarray(np.cumsum(lengths)[leg] + np.abs(points - corners[leg]))


def _share_of_height(episode: Episode, base: Poses) -> Floats | None:
    """How much of its standing height the trunk has, above the ground under it."""
    robot, scene, rules, (x, y, z) = episode.setup.robot, episode.setup.scene, episode.setup.rules, base.position_m.T
    terrain = Terrain(scene) if scene and base.frame == SCENE_FRAME else None
    if terrain:
        z = z - terrain.heights_m(x, y)
    standing_m = robot.standing_height_m if robot else float(z[0])
    if standing_m < _LOWEST_DOG_M:
        return None
    if terrain and not terrain.is_flat:
        return np.asarray(z / standing_m)
    # Ground that no scene describes may fall away as steeply as stairs do, but only as the robot travels.
    lifted = z + rules.fall.steepest_descent * _travel_m(base, rules.motion.min_speed_m_s)
    share = 1 - (np.maximum.accumulate(lifted) - lifted) / standing_m
    if robot and terrain:
        # That allowance hides part of a collapse at speed, so a drop too steep for stairs is taken from the floor.
        share = np.where(share < rules.fall.recovered_height_fraction, np.minimum(share, z / standing_m), share)
    return np.asarray(share)


def _height(episode: Episode, base: Poses) -> list[Sign]:
    rules, share = episode.setup.rules.fall, _share_of_height(episode, base)
    if share is None:
        return []
    down = share < rules.height_fraction
    unsteady = down | (share < rules.recovered_height_fraction)
    return [Sign("the trunk sank, by the base poses", base.t_ns, base.t_ns[unsteady], base.t_ns[down])]


def _is_planar(base: Poses, yaw_only: bool) -> bool:
    """Such odometry would look the same with the dog on its back. So may a height that its legs reckon."""
    has_height = not yaw_only and (np.abs(base.position_m[:, 2]) > _PLANAR).any()
    return not has_height and not (np.abs(base.quat_xyzw[:, :2]) > _PLANAR).any()


def signs_of(episode: Episode) -> list[Sign]:
    base, imu, contacts, rules = episode.base, episode.imu, episode.contacts, episode.setup.rules.fall
    signs = []
    if base and not _is_planar(base, bool(episode.setup.profile.yaw_only)):
        signs += _tilt(base.t_ns, base.quat_xyzw, rules, "base poses") + _height(episode, base)
    if imu:
        signs += _tilt(imu.t_ns, imu.quat_xyzw, rules, "IMU")
    if contacts and (known := np.isfinite(contacts.trunk_on_ground_n_s)).any():
        touching_ns = contacts.t_ns[known & (contacts.trunk_on_ground_n_s > 0)]
        signs.append(Sign("the trunk touched the ground, by contacts", contacts.t_ns[known], touching_ns, touching_ns))
    return signs
