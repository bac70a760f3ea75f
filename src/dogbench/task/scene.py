"""The scene file: furniture, bottles, the start pose and what counts as done."""

import math
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from dogbench.task import files
from dogbench.task.conditions import Ranges
from dogbench.task.files import Coordinate, FieldError, Model, Point, choices
from dogbench.task.frames import yaw_of
from dogbench.task.objects import SEATED_M, SceneObject
from dogbench.task.ranges import NO_VARIATION, Generate
from dogbench.task.ranges import Variation as Variation

MAX_BOTTLES = 8
MAX_OBJECTS = 200
MAX_TIME_S = 3600.0
_AREA_MARGIN_M = 1.0


class StartPose(Model):
    position: Point
    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)

    @model_validator(mode="after")
    def _stands_on_the_floor(self) -> "StartPose":
        if self.position[2] != 0:
            raise FieldError("position", f"z must be 0, which means standing on the ground, got {self.position[2]:g}")
        x, y, z, w = self.orientation
        if math.hypot(x, y) > 0.01 or abs(math.hypot(z, w) - 1) > 0.02:
            raise FieldError("orientation", "must be a unit quaternion [x, y, z, w] about z, such as [0, 0, 0, 1]")
        return self

    @property
    def yaw_rad(self) -> float:
        return yaw_of(self.orientation)


class Bounds(Model):
    """The floor that a real robot's centre may not leave."""

    x: tuple[Coordinate, Coordinate]
    y: tuple[Coordinate, Coordinate]

    @field_validator("x", "y")
    @classmethod
    def _ordered(cls, limits: tuple[float, float]) -> tuple[float, float]:
        if limits[0] >= limits[1]:
            raise ValueError(f"must be [min, max], got {list(limits)}")
        return limits

    def contains(self, x: float, y: float) -> bool:
        return self.x[0] <= x <= self.x[1] and self.y[0] <= y <= self.y[1]


class SuccessConditions(Model):
    bottle_on_destination_table: bool = True
    robot_near_start: bool = False
    max_time_seconds: Annotated[float, Field(gt=0, le=MAX_TIME_S)] = 300.0

    @field_validator("bottle_on_destination_table")
    @classmethod
    def _is_the_task(cls, wanted: bool) -> bool:
        if not wanted:
            raise ValueError("must be true: the delivery is what is scored")
        return wanted


class Delivery(Model):
    bottle: str = "water_bottle"
    destination: str = "delivery_destination"


class Scene(Model):
    scene_id: str
    description: str = ""
    objects: Annotated[dict[str, SceneObject], Field(max_length=MAX_OBJECTS)]
    robot_start_pose: StartPose
    success_conditions: SuccessConditions = Field(default_factory=SuccessConditions)
    deliveries: Annotated[tuple[Delivery, ...], Field(max_length=MAX_BOTTLES)] = Field(
        default_factory=lambda: (Delivery(),)
    )
    variation: Variation = Field(default_factory=Variation)
    bounds: Bounds | None = None
    conditions: Ranges | None = None
    generate: Generate | None = None

    @model_validator(mode="before")
    @classmethod
    def _variation_is_not_blank(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("variation", "") is None:
            raise FieldError("variation", "is blank; write none for a fixed scene, or leave it out for the defaults")
        return data

    @field_validator("variation", mode="before")
    @classmethod
    def _none_means_fixed(cls, value: Any) -> Any:
        return NO_VARIATION if isinstance(value, str) and value.lower() in ("none", "false", "off", "no") else value

    @model_validator(mode="after")
    def _deliveries_make_sense(self) -> "Scene":
        if not self.deliveries:
            raise FieldError("deliveries", "needs at least one entry")
        for delivery in self.deliveries:
            for name, kind in ((delivery.bottle, "cylinder"), (delivery.destination, "table")):
                if name not in self.objects or self.objects[name].type != kind:
                    found = [key for key, value in self.objects.items() if value.type == kind]
                    hint = f"rename one, or name it under deliveries: {choices(name, found)}" if found else "add one"
                    raise FieldError(f"objects.{name}", f"no {kind} has this name; {hint}")
        carried = [delivery.bottle for delivery in self.deliveries]
        for name, found_object in self.objects.items():
            if found_object.type == "cylinder" and carried.count(name) != 1:
                raise FieldError(f"objects.{name}", "a cylinder is a bottle, and must be under deliveries exactly once")
        for delivery in self.deliveries:
            self._check_seated(delivery)
        return self

    @model_validator(mode="after")
    def _starts_within_bounds(self) -> "Scene":
        x, y, _ = self.robot_start_pose.position
        if self.bounds and not self.bounds.contains(x, y):
            raise FieldError("bounds", f"must contain the robot's start, which is at x = {x:g}, y = {y:g}")
        return self

    @model_validator(mode="after")
    def _ranges_suit_the_objects(self) -> "Scene":
        self.variation.check_against(self.objects)
        if self.generate:
            self.generate.check_against(self.objects)
            if self.bounds:
                raise FieldError("bounds", "leave it out: with generate, the walls bound the floor")
        return self

    def _check_seated(self, delivery: Delivery) -> None:
        bottle, field = self.objects[delivery.bottle], f"objects.{delivery.bottle}.position"
        source = self.source_of(delivery.bottle)
        if source is None:
            raise FieldError(field, "x and y are not over any table; the bottle must start on one")
        if source == delivery.destination:
            raise FieldError(field, f"already on its destination {source!r}; it must start on another table")
        if abs(bottle.bottom_m - self.objects[source].top_m) > SEATED_M:
            centre = self.objects[source].top_m + bottle.size_m[2] / 2
            raise FieldError(field, f"z is the bottle's centre, so must be {centre:g} to stand on {source!r}")

    def source_of(self, bottle: str) -> str | None:
        """The name of the table under that bottle."""
        x, y, _ = self.objects[bottle].position
        under = [name for name, table in self.objects.items() if table.type == "table" and table.covers(x, y)]
        return min(under, key=lambda name: abs(self.objects[name].top_m - self.objects[bottle].bottom_m), default=None)

    def carrier_of(self, name: str) -> str | None:
        """The name of the table or box on which that object stands, if any."""
        (x, y, _), bottom_m = self.objects[name].position, self.objects[name].bottom_m
        if bottom_m <= SEATED_M:
            return None
        level = ((key, solid) for key, solid in self.obstacles.items() if abs(solid.top_m - bottom_m) <= SEATED_M)
        return next((key for key, solid in level if solid.bottom_m < bottom_m and solid.covers(x, y)), None)

    @property
    def obstacles(self) -> dict[str, SceneObject]:
        """What stands still and cannot be walked on."""
        return {name: found for name, found in self.objects.items() if found.is_obstacle}

    @property
    def grounds(self) -> list[SceneObject]:
        return [found for found in self.objects.values() if found.is_ground]

    @property
    def walkers(self) -> list[SceneObject]:
        """The people who move."""
        return [found for found in self.objects.values() if found.path]

    @property
    def bottles(self) -> list[SceneObject]:
        """In the order of delivery."""
        return [self.objects[delivery.bottle] for delivery in self.deliveries]

    @property
    def destinations(self) -> list[SceneObject]:
        return [self.objects[delivery.destination] for delivery in self.deliveries]

    @property
    def area(self) -> tuple[float, float, float, float]:
        """(x_min, y_min, x_max, y_max): the bounds, or else the box round all objects and the start, grown by 1 m."""
        if self.bounds:
            return (self.bounds.x[0], self.bounds.y[0], self.bounds.x[1], self.bounds.y[1])
        x, y, _ = self.robot_start_pose.position
        x_mins, y_mins, x_maxes, y_maxes = zip((x, y, x, y), *(o.extent_m for o in self.objects.values()), strict=True)
        margin = _AREA_MARGIN_M
        return (min(x_mins) - margin, min(y_mins) - margin, max(x_maxes) + margin, max(y_maxes) + margin)

    @property
    def time_limit_s(self) -> float:
        return self.success_conditions.max_time_seconds


def load_scene(name_or_path: str | Path) -> Scene:
    return files.load(Scene, "scenes", name_or_path)
