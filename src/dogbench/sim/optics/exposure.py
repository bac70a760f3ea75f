"""One view as colour and depth, with what mirror and transparent bottles do to both."""

from typing import NamedTuple

import numpy as np

from dogbench.sim.optics.bodies import Array, Bodies, Role, every_entry
from dogbench.sim.optics.lens import NOTHING, Lens
from dogbench.sim.optics.paint import LIFT_M, Paint, normals

_TINT, _REFLECTANCE = 0.15, 0.85
_HEAD_ON = 0.97  # the cosine beyond which a mirror sends a depth camera's own light back to it
_HOLES = {"mirror": 0.7, "transparent": 0.35}
_RAYS_AT_ONCE = 2048


class Exposure(NamedTuple):
    """``colours`` is (3, pixels), and ``depth_m`` and ``rows`` are (pixels,).

    Of the pixels whose indices are ``doubtful``, a depth camera loses the share ``holes``.
    """

    colours: Array | None
    depth_m: Array
    rows: Array
    doubtful: Array
    holes: float


def points_at(origins_m: Array, rays: Array, lengths: Array) -> Array:
    """A ray that hit nothing stays at its origin."""
    return np.asarray(origins_m.astype(np.float32) + rays * np.where(lengths < np.inf, lengths, 0))


def _reflections(bodies: Bodies, starts_m: Array, rays: Array) -> tuple[Array, Array]:
    """How far each ray goes, and the row of what it hits."""
    every = np.arange(len(bodies.kinds))
    lengths, rows = np.empty(rays.shape[1], np.float32), np.empty(rays.shape[1], int)
    for first in range(0, len(rows), _RAYS_AT_ONCE):
        some = slice(first, first + _RAYS_AT_ONCE)
        found = every_entry(bodies, every, starts_m[:, some], rays[:, some])
        lengths[some], rows[some] = found.min(0), found.argmin(0)
    return lengths, np.where(lengths < np.inf, rows, NOTHING)


def expose(lens: Lens, bodies: Bodies, eye_m: Array, axes: Array, material: str, paint: Paint | None) -> Exposure:
    """Without ``paint`` there are no colours."""
    is_bottle, is_clear = bodies.roles == Role.BOTTLE, material == "transparent"
    depth_m, rows = (image.ravel() for image in lens.look(bodies, eye_m, axes, ~is_bottle if is_clear else True))
    rays = axes.astype(np.float32) @ lens.rays.reshape(3, -1)
    colours = paint.colours(bodies, rows, points_at(eye_m[:, None], rays, depth_m)) if paint else None
    doubtful = np.empty(0, int)
    if is_clear:
        glass_m, glass = (image.ravel() for image in lens.look(bodies, eye_m, axes, is_bottle))
        doubtful = np.flatnonzero(glass_m < depth_m)
        if colours is not None:
            colours[:, doubtful] *= 1 - _TINT + _TINT * bodies.colours[glass[doubtful]].T
    elif material == "mirror":
        doubtful = np.flatnonzero(is_bottle[rows] & (rows != NOTHING))
        incoming = rays[:, doubtful]
        points_m = points_at(eye_m[:, None], incoming, depth_m[doubtful])
        outward = normals(bodies, rows[doubtful], points_m)
        against = -(incoming * outward).sum(0)
        starts_m, outgoing = points_m + LIFT_M * outward, incoming + 2 * against * outward
        lengths, shown = _reflections(bodies, starts_m, outgoing)
        if paint and colours is not None:
            colours[:, doubtful] = _REFLECTANCE * paint.colours(bodies, shown, points_at(starts_m, outgoing, lengths))
        depth_m[doubtful] += np.where(against < _HEAD_ON * np.linalg.norm(incoming, axis=0), lengths, 0)
    return Exposure(colours, depth_m, rows, doubtful, _HOLES.get(material, 0.0))


def as_image(colours: Array, width: int) -> Array:
    """(height, width, 3) of uint8."""
    levels = (colours * 255 + 0.5).clip(0, 255).astype(np.uint8)
    return np.stack(list(levels), axis=1).reshape(-1, width, 3)
