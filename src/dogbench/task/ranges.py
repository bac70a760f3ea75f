"""The sections of a scene file that say what a seed may change."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dogbench.task.files import Angle, FieldError, Model, NonNegative, choices
from dogbench.task.objects import FASTEST_M_S, SceneObject, Share

Turn = Annotated[Angle, Field(ge=0)]
WALL_M = 0.1
GENERATED = WALL, FURNITURE = ("wall_", "furniture_")


def _twice(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"must be one value or [lowest, highest], got {list(ends)}")
    return ends


_Length = Annotated[float, Field(ge=0.1, le=50)]
_Rooms = Annotated[int, Field(ge=1, le=12)]
_Pieces = Annotated[int, Field(ge=0, le=60)]
Lengths = Annotated[tuple[_Length, _Length], BeforeValidator(_twice), AfterValidator(_ordered)]


class Moves(Model):
    """Half-widths for one object. For a table, what is left out comes from the keys for all tables."""

    position_m: Annotated[tuple[NonNegative, NonNegative], BeforeValidator(_twice)] | None = None
    yaw_rad: Turn | None = None
    height_m: NonNegative | None = None


class Variation(Model):
    """Half-widths of the uniform ranges that an episode's seed draws from, and what else it draws."""

    start_position_m: NonNegative = 0.3
    start_yaw_rad: Turn = 0.5
    bottle_position_m: NonNegative = 0.1
    bottle_along_edge_m: NonNegative = 0.0
    bottle_radius_m: NonNegative = 0.0
    bottle_height_m: NonNegative = 0.0
    table_position_m: NonNegative = 0.0
    table_yaw_rad: Turn = 0.0
    table_height_m: NonNegative = 0.0
    ground_height_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    walker_start_share: Share = 0.0
    walker_speed_m_s: NonNegative = 0.0
    rough_patterns: bool = False
    bottle_colours: bool = False
    furniture_colours: bool = False
    objects: dict[str, Moves] = Field(default_factory=dict)
    # Room for the reference robot to turn.
    gap_m: Annotated[float, Field(ge=0, le=10)] = 1.4

    def of(self, name: str, solid: SceneObject) -> tuple[float, float, float, float]:
        """The half-widths of that object's x, y, yaw and height."""
        own, shared = self.objects.get(name) or Moves(), float(solid.type == "table")
        return (
            *(own.position_m or (shared * self.table_position_m, shared * self.table_position_m)),
            shared * self.table_yaw_rad if own.yaw_rad is None else own.yaw_rad,
            shared * self.table_height_m if own.height_m is None else own.height_m,
        )

    def check_against(self, objects: Mapping[str, SceneObject]) -> None:
        movable = [name for name, found in objects.items() if found.is_obstacle]
        for name in self.objects:
            if name not in movable:
                cause = f"no table, box or standing person has this name; {choices(name, movable)}"
                raise FieldError(f"variation.objects.{name}", cause)
        for name, found in objects.items():
            limits = {}
            if found.type == "cylinder":
                limits["bottle_radius_m"] = (self.bottle_radius_m, found.size_m[0] / 2)
                limits["bottle_height_m"] = (self.bottle_height_m, found.size_m[2])
            elif found.path:
                speed = found.walking_m_s
                limits["walker_speed_m_s"] = (self.walker_speed_m_s, min(speed, FASTEST_M_S - speed))
            elif found.is_obstacle:
                is_own = name in self.objects and self.objects[name].height_m is not None
                key = f"objects.{name}.height_m" if is_own else "table_height_m"
                limits[key] = (self.of(name, found)[3], found.size_m[2])
            for key, (given, limit) in limits.items():
                if given and given >= limit:
                    cause = f"is added to and taken from the value of {name!r}, so must be below {limit:g}"
                    raise FieldError(f"variation.{key}", f"{cause}, got {given:g}")


NO_VARIATION = {"start_position_m": 0.0, "start_yaw_rad": 0.0, "bottle_position_m": 0.0}


class Generate(Model):
    """A floor plan for each seed. A pair is the lowest and the highest value."""

    length_m: Lengths = (8.0, 10.0)
    width_m: Lengths = (5.5, 7.0)
    rooms: Annotated[tuple[_Rooms, _Rooms], BeforeValidator(_twice), AfterValidator(_ordered)] = (2, 3)
    smallest_room_m: Annotated[float, Field(ge=1, le=50)] = 3.2
    doorway_m: Lengths = (1.1, 1.5)
    wall_height_m: _Length = 2.0
    furniture: Annotated[tuple[_Pieces, _Pieces], BeforeValidator(_twice), AfterValidator(_ordered)] = (4, 7)
    furniture_size_m: Lengths = (0.4, 1.1)
    furniture_height_m: Lengths = (0.75, 1.6)

    @model_validator(mode="after")
    def _rooms_fit(self) -> "Generate":
        side_m = self.smallest_room_m
        for field, (least_m, _) in (("length_m", self.length_m), ("width_m", self.width_m)):
            if least_m < side_m:
                raise FieldError(field, f"must be at least smallest_room_m, which is {side_m:g}, got {least_m:g}")
        most = int(self.length_m[1] / side_m) * int(self.width_m[1] / side_m)
        if self.rooms[0] > most:
            raise FieldError("rooms", f"at most {most} with sides of {side_m:g} m fit the floor, got {self.rooms[0]}")
        if self.doorway_m[1] > (widest_m := side_m - 4 * WALL_M):
            raise FieldError("doorway_m", f"must be at most {widest_m:g}, to fit the smallest room's wall")
        return self

    def check_against(self, objects: Mapping[str, SceneObject]) -> None:
        for name, found in objects.items():
            if found.type not in ("table", "cylinder"):
                raise FieldError(f"objects.{name}", "a scene with generate lists only its tables and bottles")
            if name.startswith(GENERATED):
                raise FieldError(f"objects.{name}", f"rename it: generate uses the names {WALL}* and {FURNITURE}*")
