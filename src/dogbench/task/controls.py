"""The parts of a profile that say how a live robot is commanded, and within which limits."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from dogbench.task.files import Angle, Coordinate, FieldError, Model, Positive, Positive3

Percent = Annotated[float, Field(ge=1, le=100)]


class LegControl(Model):
    """``stand`` and ``stop`` are ``std_srvs/Trigger`` services."""

    kind: Literal["unitree", "twist", "twist_stamped"]
    command: str
    stand: str | None = None
    stop: str | None = None


class ArmControl(Model):
    """``rate_hz`` is for a driver that queues what it cannot keep up with. The last three are the Piper's."""

    kind: Literal["piper", "trajectory", "joint_state"]
    command: str
    rate_hz: Annotated[float, Field(ge=1, le=50)] | None = None
    enable: str = "enable_flag"
    speed_percent: Percent = 50
    grip_effort: Annotated[float, Field(ge=0.5, le=3)] = 1.5


class GripperJoint(Model):
    """One joint that reads ``closed`` with the jaws shut and ``open`` with them ``opening_m`` apart."""

    joint: str
    closed: Coordinate = 0.0
    open: Coordinate
    opening_m: Annotated[float, Field(gt=0, le=1)]
    command: str | None = None
    open_service: str | None = None
    close_service: str | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> "GripperJoint":
        if self.open == self.closed:
            raise FieldError("open", "must differ from closed")
        if bool(self.open_service) != bool(self.close_service):
            raise FieldError("close_service" if self.open_service else "open_service", "missing; give both or neither")
        return self

    @property
    def metres_per_unit(self) -> float:
        return self.opening_m / (self.open - self.closed)


class Safety(Model):
    """The robot file's limits hold too, where they are tighter."""

    max_twist: Positive3 = (0.6, 0.4, 1.0)
    arm_speed_rad_s: Positive = 1.5
    max_tilt_deg: Annotated[float, Field(ge=5, le=60)] = 30
    min_battery_percent: Percent = 20
    max_motor_c: Annotated[float, Field(gt=0, le=120)] = 75
    state_timeout_s: Annotated[float, Field(ge=0.05, le=1)] = 0.25
    heartbeat_timeout_s: Annotated[float, Field(ge=0.2, le=2)] = 0.5


class Tolerances(Model):
    """How far from its seed's places a trial may start."""

    robot_m: Positive = 0.15
    robot_rad: Annotated[Angle, Field(gt=0)] = 0.3
    bottle_m: Positive = 0.04
