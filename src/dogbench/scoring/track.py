"""A bottle's state at each of its poses: what it stands on, and whether the robot holds it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.episode import Episode, Floats, Poses
from dogbench.scoring.series import Flags, latest, ns, tilt_cosine
from dogbench.task.objects import SceneObject
from dogbench.task.robot import FINGER_JOINTS
from dogbench.task.scene import Scene
from dogbench.task.terrain import Terrain

FLOOR = -1
# Wide enough that noise and the bobbing of a trot stay far below g; a fall of 12 cm still shows.
_FREE_FALL_WINDOW_S = 0.1
_AROUND = np.r_[0, np.exp(2j * np.pi * np.arange(8) / 8)]


@dataclass(frozen=True)
class Track:
    """``support`` indexes the scene's obstacles; any ground is ``FLOOR``. ``gripped`` is false without a sensor."""

    poses: Poses
    support: NDArray[np.intp]
    tilt_deg: Floats
    clear: Flags
    held: Flags
    gripped: Flags
    on_destination: Flags
    by_contacts: Flags
    by_gripper: Flags

    def evidence(self, last: int) -> str:
        """What the findings up to that index rest on."""
        if self.by_contacts[: last + 1].any():
            return "poses and contacts"
        return "poses and the gripper joint" if self.by_gripper[: last + 1].any() else "poses"


def _ground_m(terrain: Terrain, poses: Poses, spread_m: Floats) -> Floats:
    """The highest ground below the bottle and within ``spread_m`` of its centre: it may lie across a step."""
    x, y, z = poses.position_m.T
    if terrain.is_flat:
        return np.zeros(len(z))
    points = x + 1j * y + _AROUND[:, None] * spread_m
    heights = terrain.heights_m(points.real, points.imag)
    return np.asarray(np.where(heights < z, heights, heights[0]).max(axis=0))


def _support(scene: Scene, poses: Poses, radius_m: float, ground_m: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The highest surface under the bottle's centre or, failing that, under its rim."""
    x, y, z = poses.position_m.T
    support, top_m = np.full(len(z), FLOOR), ground_m.copy()
    solids = sorted(enumerate(scene.obstacles.values()), key=lambda item: item[1].top_m)
    for margin_m in (radius_m, 0.0):
        for index, solid in solids:
            over = (z > solid.top_m) & (solid.top_m >= top_m) & solid.covers(x, y, margin_m)
            support[over], top_m[over] = index, solid.top_m
    return support, top_m


def _falling(poses: Poses, free_fall_m_s2: float) -> Flags:
    t_ns, z, window = poses.t_ns, poses.position_m[:, 2], ns(_FREE_FALL_WINDOW_S)
    acceleration = (np.interp(t_ns + window, t_ns, z) - 2 * z + np.interp(t_ns - window, t_ns, z)) / (window / 1e9) ** 2
    return np.asarray(acceleration < -free_fall_m_s2)


def _out_of_reach(episode: Episode, poses: Poses) -> Flags:
    base, robot = episode.base, episode.setup.robot
    if not (base and robot and base.frame == poses.frame):
        return np.zeros(len(poses), dtype=bool)
    max_gap_s = episode.setup.rules.data.max_gap_s
    offsets = [
        latest(poses.t_ns, base.t_ns, base.position_m[:, axis], max_gap_s) - poses.position_m[:, axis]
        for axis in (0, 1)
    ]
    return np.asarray(np.hypot(*offsets) > robot.full_reach_m)


def _opening_m(episode: Episode, poses: Poses) -> Floats:
    opening = np.full(len(poses), np.nan)
    for group in episode.joints:
        if set(FINGER_JOINTS) <= set(group.names):
            left, right = (group.position[:, group.names.index(name)] for name in FINGER_JOINTS)
            with np.errstate(invalid="ignore", over="ignore"):
                widths = left + right
            found = latest(poses.t_ns, group.t_ns, widths, episode.setup.rules.data.max_gap_s)
            opening = np.where(np.isnan(opening), found, opening)
    return opening


def track_of(episode: Episode, scene: Scene, index: int) -> Track:
    poses, rules, contacts = episode.bottles[index], episode.setup.rules, episode.contacts
    bottle: SceneObject = scene.bottles[index]
    width, _, height = bottle.size_m
    cosine = np.clip(tilt_cosine(poses.quat_xyzw), -1, 1)
    sine = np.sqrt(1 - cosine**2)
    lowest_m = poses.position_m[:, 2] - (height * np.abs(cosine) + width * sine) / 2
    ground_m = _ground_m(Terrain(scene), poses, (height * sine + width * np.abs(cosine)) / 2)
    support, top_m = _support(scene, poses, width / 2, ground_m)
    destination = list(scene.obstacles).index(scene.deliveries[index].destination)
    clear = lowest_m - top_m >= rules.grasp.clearance_m
    on_destination = (support == destination) & (np.abs(lowest_m - top_m) <= rules.delivery.height_m)

    grip = np.full(len(poses), math.nan)
    if contacts and index < contacts.grips_n_s.shape[1]:
        grip = latest(poses.t_ns, contacts.t_ns, contacts.grips_n_s[:, index], rules.data.max_gap_s)
    far, by_contacts = _out_of_reach(episode, poses), np.isfinite(grip)
    held = clear & ~_falling(poses, rules.grasp.free_fall_m_s2) & ~(grip == 0) & ~far
    opening = grip if by_contacts.all() else _opening_m(episode, poses)
    # Jaws at a bottle's width are no grip on one that is out of reach: they may hold the next.
    closed_on_it = (opening > width / 2) & (opening < width + rules.grasp.grip_slack_m) & ~far
    gripped = np.where(by_contacts, grip != 0, closed_on_it)
    tilt_deg, by_gripper = np.degrees(np.arccos(cosine)), ~by_contacts & np.isfinite(opening)
    return Track(poses, support, tilt_deg, clear, held, gripped, on_destination, by_contacts, by_gripper)
