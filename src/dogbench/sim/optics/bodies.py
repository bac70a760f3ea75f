"""Boxes, cylinders and spheres as columns, and where rays enter them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BOX, CYLINDER, SPHERE = range(3)
UPRIGHT = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3))).T
_NEVER_ZERO = np.float32(1e-12)


class Role(IntEnum):
    FLOOR, GROUND, FURNITURE, PERSON, TABLE, BOTTLE, ROBOT = range(7)


class Body(NamedTuple):
    """A cylinder stands along its own z."""

    kind: int
    centre_m: Sequence[float]
    axes: Sequence[Sequence[float]]
    size_m: Sequence[float]
    colour: Sequence[float]
    role: Role


@dataclass(frozen=True)
class Bodies:
    """Row by row, the fields of ``Body``."""

    kinds: Array
    centres_m: Array
    axes: Array
    halves_m: Array
    colours: Array
    roles: Array

    @staticmethod
    def of(bodies: Sequence[Body]) -> "Bodies":
        kinds, centres, axes, sizes, colours, roles = zip(*bodies, strict=True)
        placed = (np.array(centres, float), np.array(axes, float), np.array(sizes, float) / 2)
        return Bodies(np.array(kinds), *placed, np.array(colours, np.float32), np.array(roles))

    def to_unit(self, rows: Any = slice(None)) -> Array:
        """(n, 3, 3): from the scene's axes to those in which a body reaches from -1 to 1."""
        return np.asarray(self.axes[rows].transpose(0, 2, 1) / self.halves_m[rows, :, None])

    def corners_m(self, origin_m: Array, axes: Array) -> Array:
        """(n, 3, 8), of the box round each, in the frame with that origin and those axes."""
        spans = (axes.T @ self.axes * self.halves_m[:, None]).reshape(-1, 3) @ CORNERS
        return np.asarray(spans.reshape(-1, 3, 8) + ((self.centres_m - origin_m) @ axes)[:, :, None])


def _slabs(origins: Array, directions: Array) -> tuple[Array, Array]:
    inverse = 1 / (directions + _NEVER_ZERO)
    middle, half = origins * -inverse, np.abs(inverse)
    return middle - half, middle + half


def _chords(origins: Array, directions: Array) -> tuple[Array, Array]:
    """Through the unit circle or sphere. Measuring from the nearest point keeps float32 exact far from it."""
    squared = (directions * directions).sum(0) + _NEVER_ZERO
    middle = (origins * directions).sum(0) / -squared
    nearest = origins + middle * directions
    half = np.sqrt((1 - (nearest * nearest).sum(0)) / squared)
    return middle - half, middle + half


@np.errstate(invalid="ignore")  # the root of a miss is NaN, which fails every comparison
def entries(kind: int, origins: Array, directions: Array) -> Array:
    """How many of its own lengths each ray goes before it enters a unit body; infinite for a miss or from inside.

    Both are (3, ...), and ``origins`` may broadcast.
    """
    if kind == BOX:
        near, far = _slabs(origins, directions)
        near, far = np.maximum.reduce(near), np.minimum.reduce(far)
    elif kind == SPHERE:
        near, far = _chords(origins, directions)
    else:
        (near, far), (below, above) = _chords(origins[:2], directions[:2]), _slabs(origins[2], directions[2])
        near, far = np.maximum(near, below), np.minimum(far, above)
    return np.where((near <= far) & (near > 0), near, np.inf)


def every_entry(bodies: Bodies, rows: Array, origins_m: Array, directions: Array) -> Array:
    """(rows, rays): ``entries`` of rays (3, rays) in the scene, with no culling."""
    to_unit, kinds = bodies.to_unit(rows), bodies.kinds[rows]
    origins = (to_unit @ (origins_m - bodies.centres_m[rows, :, None])).astype(np.float32).transpose(1, 0, 2)
    stacked = to_unit.transpose(1, 0, 2).astype(np.float32)
    found = np.empty((len(rows), directions.shape[1]), np.float32)
    for kind in set(kinds.tolist()):
        alike = np.flatnonzero(kinds == kind)
        turned = (stacked[:, alike].reshape(-1, 3) @ directions).reshape(3, len(alike), -1)
        found[alike] = entries(kind, origins[:, alike], turned)
    return found
