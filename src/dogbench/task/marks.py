"""The marks file: a referee's events for a bag that lacks them."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from dogbench.errors import InputError
from dogbench.task import files
from dogbench.task.files import FieldError, Model, NonNegative, choices
from dogbench.task.scene import MAX_BOTTLES

MARKS = (
    *("grasped", "delivered", "not_delivered", "dropped", "returned", "fell", "no_fall"),
    *("collision", "no_collision", "crashed", "lie_down", "stand_up"),
)
# These speak of a whole episode, not of a moment.
ASSURANCES = ("no_fall", "no_collision", "not_delivered")


class Mark(Model):
    """``time_s`` counts from the bag's first scored message; ``bottle`` from 1, in the order of delivery."""

    kind: str
    time_s: Annotated[float, Field(ge=0, le=4e9)] | None = None
    detail: str = ""
    bottle: Annotated[int, Field(ge=1, le=MAX_BOTTLES)] = 1
    impulse_n_s: NonNegative = 0.0

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        valid, plain = ["start", "stop", *MARKS], kind.strip().lower().replace(" ", "_").replace("-", "_")
        if plain not in valid:
            raise ValueError(f"unknown kind {kind!r}; {choices(kind, valid)}")
        return plain

    @field_validator("time_s", mode="before")
    @classmethod
    def _minutes_too(cls, time: Any) -> Any:
        """As read off a video: 1:23.5 or 0:01:23.5."""
        clock = re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:\.\d*)?)", str(time))
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]) if clock else time

    @model_validator(mode="after")
    def _has_a_time(self) -> "Mark":
        if self.time_s is None and self.kind not in ASSURANCES:
            raise FieldError("time_s", f"missing; only {', '.join(ASSURANCES)} may go without one")
        return self


class Marks(Model):
    marks: Annotated[tuple[Mark, ...], Field(max_length=10_000)]

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, data: Any) -> Any:
        return {"marks": data} if isinstance(data, list) else data


def load_marks(path: str | Path) -> tuple[Mark, ...]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such marks file")
    return files.load(Marks, "marks", path).marks
