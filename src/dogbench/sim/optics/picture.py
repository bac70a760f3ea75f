"""Pictures for people: from behind the robot, or of the whole room."""

import math

import numpy as np
from numpy.typing import NDArray

from dogbench.errors import InputError
from dogbench.sim.backend import State
from dogbench.sim.optics.bodies import SPHERE, Array, Bodies, Role
from dogbench.sim.optics.exposure import as_image, expose, points_at
from dogbench.sim.optics.lens import Lens
from dogbench.sim.optics.paint import Paint
from dogbench.sim.optics.world import World
from dogbench.task.conditions import conditions_of
from dogbench.task.files import choices
from dogbench.task.frames import yaw_of
from dogbench.task.task import Task

VIEWS = ("follow", "room")
_WALL_M, _THIN_M, _CUT_M = 0.9, 0.3, 0.5
_MARGIN_M = 0.25
_ROOM_HEADING_RAD, _ROOM_PITCH_RAD = 1.95, 0.8
_FOLLOW_ASIDE_RAD, _FOLLOW_PITCH_RAD = 0.6, 0.5
_PAPER = 1.0


def _axes(heading_rad: float, pitch_rad: float) -> Array:
    """Of an optical frame that looks that way and that far down."""
    right = (math.sin(heading_rad), -math.cos(heading_rad), 0.0)
    ahead = (-right[1] * math.cos(pitch_rad), right[0] * math.cos(pitch_rad), -math.sin(pitch_rad))
    return np.array([right, np.cross(ahead, right), ahead]).T


def _staged(bodies: Bodies) -> Bodies:
    """With walls cut low, a head on each person, and each block of the ground in a shade of its own."""
    halves_m, people = bodies.halves_m, np.flatnonzero(bodies.roles == Role.PERSON)
    is_wall = (bodies.roles == Role.FURNITURE) & (2 * halves_m[:, 2] > _WALL_M) & (2 * halves_m.min(1) < _THIN_M)
    head_m = np.minimum(0.7 * halves_m[people, 0], 0.2 * halves_m[people, 2])
    lowered_m = np.where(is_wall, halves_m[:, 2] - _CUT_M / 2, 0.0)
    lowered_m[people] = 0.95 * head_m
    rows = np.concatenate([np.arange(len(lowered_m)), people])
    staged, heads = Bodies(*(column[rows] for column in vars(bodies).values())), slice(len(lowered_m), None)
    staged.kinds[heads], staged.halves_m[heads] = SPHERE, head_m[:, None]
    staged.centres_m[heads, 2] += halves_m[people, 2] - head_m
    staged.centres_m[: heads.start, 2] -= lowered_m
    staged.halves_m[: heads.start, 2] -= lowered_m
    ground = np.flatnonzero(staged.roles == Role.GROUND)
    staged.colours[ground] *= 0.88 + 0.11 * (np.arange(len(ground))[:, None] % 3)
    return staged


def _whole_room(bodies: Bodies, width: int, height: int) -> tuple[Lens, Array, Array]:
    """Trims the floor to what stands on it, and fills the picture with that."""
    extent = bodies.corners_m(np.zeros(3), np.eye(3))[1:, :2]
    low, high = extent.min((0, 2)) - _MARGIN_M, extent.max((0, 2)) + _MARGIN_M
    bodies.centres_m[0, :2], bodies.halves_m[0, :2] = (low + high) / 2, (high - low) / 2
    axes = _axes(_ROOM_HEADING_RAD, _ROOM_PITCH_RAD)
    eye_m = bodies.centres_m[0] - (2 * math.dist(low, high) + 2 * bodies.halves_m[:, 2].max()) * axes[:, 2]
    corners = bodies.corners_m(eye_m, axes)
    seen = corners[:, :2] / corners[:, 2:]
    low, high, size = seen.min((0, 2)), seen.max((0, 2)), np.array([width, height])
    focal = 0.96 * float((size / (high - low)).min())
    cx, cy = (size - 1 - focal * (low + high)) / 2
    return Lens(width, height, (focal, focal, cx, cy)), eye_m, axes


def _behind_robot(task: Task, state: State, width: int, height: int) -> tuple[Lens, Array, Array]:
    axes = _axes(yaw_of(state.base_pose[3:]) + _FOLLOW_ASIDE_RAD, _FOLLOW_PITCH_RAD)
    eye_m = np.array(state.base_pose[:3]) + np.array([0, 0, 0.25]) - (1.2 + 1.5 * task.robot.full_reach_m) * axes[:, 2]
    focal = 1.2 * min(width, height)
    return Lens(width, height, (focal, focal, (width - 1) / 2, (height - 1) / 2)), eye_m, axes


def picture(task: Task, state: State, width: int, height: int, view: str, seed: int = 0) -> NDArray[np.uint8]:
    """(height, width, 3). It always has shadows and full light. ``seed`` is that of the textures."""
    if view not in VIEWS:
        raise InputError(f"view {view!r} is unknown; {choices(view, list(VIEWS))}")
    if min(width, height) < 1:
        raise InputError(f"a picture needs at least one pixel each way, got {width} x {height}")
    bodies, is_room = _staged(World(task).at(state)), view == "room"
    fine = 2 if is_room else 1  # smooth edges cost four times the rays, which a video cannot spare
    lens, eye_m, axes = (
        _whole_room(bodies, fine * width, fine * height) if is_room else _behind_robot(task, state, width, height)
    )
    lit = {"shadows": True, "light": 1.0, "light_direction_rad": -2.5, "background": "room"}
    conditions = conditions_of(task.scene.conditions).model_copy(update=lit)
    paint = Paint(bodies, conditions, seed)
    if is_room:
        paint.backdrop[:] = _PAPER
    colours, depth_m, rows, _, _ = expose(lens, bodies, eye_m, axes, conditions.bottle_material, paint)
    assert colours is not None
    # Squares of a metre on the floor give the scale, and show that the robot moves.
    x, y, _ = np.floor(points_at(eye_m[:, None], axes.astype(np.float32) @ lens.rays.reshape(3, -1), depth_m))
    colours *= np.where((rows == 0) & ((x + y).astype(int) & 1 == 1), np.float32(0.95), np.float32(1))
    image = colours.reshape(3, fine * height, fine * width)
    smooth = sum(image[:, down::fine, right::fine] for down in range(fine) for right in range(fine))
    return as_image(np.reshape(smooth, (3, -1)) / fine**2, width)
