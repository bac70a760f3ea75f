"""The conditions of an episode. A scene or a run sets each to a value, or lets the seed draw it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from dogbench.errors import InputError
from dogbench.task.draws import stream
from dogbench.task.files import Angle, FieldError, Model, choices, explain

Scale = Annotated[float, Field(ge=0.1, le=10)]
Amount = Annotated[float, Field(ge=0, le=10)]


class Conditions(Model):
    """docs/conditions.md explains each."""

    friction: Annotated[float, Field(ge=0.01, le=2)] = 1.0
    robot_mass: Scale = 1.0
    bottle_mass: Scale = 1.0
    motor_strength: Scale = 1.0
    latency_s: Annotated[float, Field(ge=0, le=1)] = 0.0
    wind_n: Annotated[float, Field(ge=0, le=1000)] = 0.0
    shove_n_s: Annotated[float, Field(ge=0, le=1000)] = 0.0
    shove_every_s: Annotated[float, Field(ge=0.5, le=3600)] = 4.0

    sensor_noise: Amount = 1.0
    odometry_drift: Amount = 1.0
    force_noise_n: Annotated[float, Field(ge=0, le=1000)] = 0.0
    dropped_frames: Annotated[float, Field(ge=0, le=1)] = 0.0
    camera_jitter_rad: Annotated[float, Field(ge=0, le=0.5)] = 0.0

    light: Annotated[float, Field(ge=0, le=4)] = 1.0
    light_direction_rad: Angle = 0.8
    shadows: bool = False
    textures: bool = False
    background: Literal["room", "plain"] = "room"
    bottle_material: Literal["matte", "mirror", "transparent"] = "matte"

    lidar: bool = True
    color: bool = True
    depth: bool = True
    imu: bool = True
    forces: bool = True


def _value(name: str, given: Any) -> Any:
    try:
        return getattr(Conditions.model_validate({name: given}), name)
    except ValidationError as error:
        raise FieldError(name, explain(error).partition(": ")[2]) from None


def _checked(ranges: dict[str, Any]) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for name, given in ranges.items():
        if name not in Conditions.model_fields:
            raise FieldError(name, f"unknown condition; {choices(name, list(Conditions.model_fields))}")
        if not isinstance(given, list | tuple):
            checked |= {} if given is None else {name: _value(name, given)}
            continue
        values = checked[name] = [_value(name, item) for item in given if item is not None]
        if not values or (isinstance(values[0], float) and (len(values) != 2 or values[0] > values[1])):
            raise FieldError(name, f"must be a value, [lowest, highest] or a list of choices, got {values}")
    return checked


# By name: a value, the two ends of a range of numbers, or a list of choices.
Ranges = Annotated[dict[str, Any], AfterValidator(_checked)]


def parse_conditions(options: Iterable[str]) -> dict[str, Any]:
    """``NAME=VALUE``, ``NAME=LOWEST..HIGHEST`` or ``NAME=CHOICE,CHOICE``."""
    ranges: dict[str, Any] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.replace(":=", "=").partition("="))
        if not text or name in ranges:
            raise InputError(f"condition {option!r}: write each once, as in friction=0.5 or friction=0.4..1")
        is_number = isinstance(getattr(Conditions(), name, None), float)
        parts = [part.strip() for part in text.split(".." if is_number else ",")]
        ranges[name] = parts if len(parts) > 1 else text
    try:
        return _checked(ranges)
    except FieldError as error:
        raise InputError(f"condition {error}") from None


def drawn(ranges: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """A value for each."""

    def draw(name: str, ends: list[Any]) -> Any:
        share = stream(seed, f"condition {name}").random()
        return ends[0] + share * (ends[1] - ends[0]) if isinstance(ends[0], float) else ends[int(share * len(ends))]

    return {name: draw(name, given) if isinstance(given, list) else given for name, given in ranges.items()}


def conditions_of(ranges: Mapping[str, Any] | None) -> Conditions:
    """Of a scene that a seed has varied. In any other, a range counts as its first value."""
    return Conditions(**{name: v[0] if isinstance(v, list) else v for name, v in (ranges or {}).items()})
