"""The robot file's camera and lidar."""

import math
from typing import Annotated, Literal

from pydantic import Field

from dogbench.task.files import Angle, Model, Point, Positive

Rate = Annotated[float, Field(ge=1, le=50)]


class Camera(Model):
    """RGB-D, looking along its link's x. The hand's frame is at the wrist, and a positive pitch looks down."""

    link: Literal["hand", "base"] = "hand"
    position_m: Point = (0.03, 0.0, 0.09)
    pitch_rad: Angle = 0.2
    width: Annotated[int, Field(ge=8, le=1280)] = 96
    height: Annotated[int, Field(ge=8, le=960)] = 72
    field_of_view_rad: Annotated[float, Field(gt=0.1, lt=math.pi - 0.3)] = 1.5
    range_m: tuple[Positive, Positive] = (0.1, 6.0)
    rate_hz: Rate = 5


class Lidar(Model):
    """Level with the trunk, and blind to the robot itself. The beams go anticlockwise from straight behind."""

    position_m: Point = (0.0, 0.0, 0.0)
    beams: Annotated[int, Field(ge=8, le=4096)] = 360
    range_m: tuple[Positive, Positive] = (0.1, 12.0)
    rate_hz: Rate = 10
