"""The things in a scene."""

import cmath
import math
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from dogbench.task.files import Angle, Coordinate, FieldError, Model, Point, Positive, Positive3
from dogbench.task.frames import wrap

_SIZES = {
    "table": ("dimensions",),
    "box": ("dimensions",),
    "cylinder": ("radius", "height", "mass"),
    "person": ("radius", "height"),
    **dict.fromkeys(("platform", "ramp", "rough"), ("dimensions",)),
    "stairs": ("dimensions", "steps"),
}
_EXTRAS = {"person": ("path", "speed_m_s"), "rough": ("tile_m", "pattern")}
GROUND = ("platform", "ramp", "stairs", "rough")
SEATED_M = 0.005
MAX_PATH_POINTS = 100
TILE_M, MAX_TILES = 0.4, 2500
WALKING_M_S, FASTEST_M_S = 0.8, 3.0
Way = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(min_length=1, max_length=MAX_PATH_POINTS)]
Share = Annotated[float, Field(ge=0, le=1)]


class SceneObject(Model):
    """A ``cylinder`` is a bottle, placed by its centre. The rest is placed by the centre of its underside.

    A ramp and stairs rise along their own x, by their whole height.
    """

    type: Literal["table", "box", "cylinder", "person", "platform", "ramp", "stairs", "rough"]
    position: Point
    yaw: Angle = 0.0
    dimensions: Positive3 | None = None
    radius: Positive | None = None
    height: Positive | None = None
    mass: Positive | None = None
    colour: tuple[Share, Share, Share] | None = None
    steps: Annotated[int, Field(ge=1, le=50)] | None = None
    tile_m: Annotated[float, Field(ge=0.1, le=10)] | None = None
    pattern: Annotated[int, Field(ge=0)] | None = None
    # A person walks from its position through these points, and back.
    path: Way | None = None
    speed_m_s: Annotated[float, Field(gt=0, le=FASTEST_M_S)] | None = None

    @model_validator(mode="after")
    def _sized_for_its_type(self) -> "SceneObject":
        needed = _SIZES[self.type]
        for field in ("dimensions", "radius", "height", "mass", "steps", "tile_m", "pattern", "path", "speed_m_s"):
            if (getattr(self, field) is None) == (field in needed) and field not in _EXTRAS.get(self.type, ()):
                fault = "missing" if field in needed else "not allowed here"
                raise FieldError(field, f"{fault}; a {self.type} takes {', '.join(needed)}")
        if self.speed_m_s and not self.path:
            raise FieldError("path", "missing; a person with a speed needs points to walk through, as in [[2, 0]]")
        if self.path and all(point == self.position[:2] for point in self.path):
            raise FieldError("path", "leads nowhere; give a point other than the position, or leave it out")
        if self.type == "rough" and (tiles := math.prod(self.tiles)) > MAX_TILES:
            raise FieldError("tile_m", f"gives {tiles:,} tiles, more than the limit of {MAX_TILES:,}; make them larger")
        return self

    @property
    def is_ground(self) -> bool:
        return self.type in GROUND

    @property
    def is_obstacle(self) -> bool:
        """It stands still and cannot be walked on."""
        return self.type != "cylinder" and not self.is_ground and not self.path

    @property
    def walking_m_s(self) -> float:
        return self.speed_m_s or WALKING_M_S

    @property
    def tiles(self) -> tuple[int, int]:
        """Of rough ground, along its own x and y."""
        along, across = (max(1, round(side / (self.tile_m or TILE_M))) for side in self.size_m[:2])
        return along, across

    @property
    def place(self) -> complex:
        return complex(*self.position[:2])

    @property
    def size_m(self) -> tuple[float, float, float]:
        """Extent along its own x, y and z."""
        if self.dimensions:
            return self.dimensions
        assert self.radius and self.height
        return (2 * self.radius, 2 * self.radius, self.height)

    @property
    def bottom_m(self) -> float:
        return self.position[2] - (self.size_m[2] / 2 if self.type == "cylinder" else 0.0)

    @property
    def top_m(self) -> float:
        return self.bottom_m + self.size_m[2]

    def placed(self, place: complex, yaw_rad: float, z_m: float) -> "SceneObject":
        return self.model_copy(update={"position": (place.real, place.imag, float(z_m)), "yaw": float(yaw_rad)})

    def as_high(self, height_m: float) -> "SceneObject":
        size = {"dimensions": (*self.dimensions[:2], height_m)} if self.dimensions else {"height": height_m}
        return self.model_copy(update=size)

    def carried(self, before: "SceneObject", after: "SceneObject") -> "SceneObject":
        """Where it ends up when the thing that it stands on is moved, turned or made higher."""
        turn_rad = after.yaw - before.yaw
        place = after.place + (self.place - before.place) * cmath.rect(1, turn_rad)
        yaw_rad = self.yaw if self.radius else wrap(self.yaw + turn_rad)
        return self.placed(place, yaw_rad, self.position[2] + after.top_m - before.top_m)

    def covers(self, x: Any, y: Any, margin_m: Any = 0.0) -> Any:
        """Whether points (floats or arrays) lie inside its outline, grown by the margin."""
        dx, dy = x - self.position[0], y - self.position[1]
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        length, width, _ = self.size_m
        return (abs(cos * dx + sin * dy) <= length / 2 + margin_m) & (abs(cos * dy - sin * dx) <= width / 2 + margin_m)

    @property
    def extent_m(self) -> tuple[float, float, float, float]:
        """The box round it from above, as (x_min, y_min, x_max, y_max)."""
        x, y, _ = self.position
        length, width, _ = self.size_m
        cos, sin = (1.0, 0.0) if self.radius else (abs(math.cos(self.yaw)), abs(math.sin(self.yaw)))
        dx, dy = (cos * length + sin * width) / 2, (sin * length + cos * width) / 2
        return (x - dx, y - dy, x + dx, y + dy)

    def along_nearest_edge(self, x: float, y: float) -> tuple[float, float]:
        """The unit vector along the edge nearest to a point inside it; its own x axis in a tie."""
        dx, dy = x - self.position[0], y - self.position[1]
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        length, width, _ = self.size_m
        to_end_m, to_side_m = length / 2 - abs(cos * dx + sin * dy), width / 2 - abs(cos * dy - sin * dx)
        return (cos, sin) if to_side_m <= to_end_m + 1e-9 else (-sin, cos)
