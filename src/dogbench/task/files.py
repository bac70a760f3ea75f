"""Reading a YAML file into a validated value, or into one line that says what is wrong with it."""

import difflib
import reprlib
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from dogbench.errors import InputError
from dogbench.task import shipped

MAX_FILE_BYTES = 1_000_000

Positive = Annotated[float, Field(gt=0, le=1e6)]
NonNegative = Annotated[float, Field(ge=0, le=1e6)]
Coordinate = Annotated[float, Field(ge=-1e4, le=1e4)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Positive3 = tuple[Positive, Positive, Positive]


class FieldError(ValueError):
    """Raised by a validator to blame one of its model's fields."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}")
        self.field, self.cause = field, cause


def choices(wrong: object, valid: list[str]) -> str:
    """What to write instead of a wrong name."""
    close = difflib.get_close_matches(str(wrong).lower(), valid, n=1)
    return f"{f'did you mean {close[0]!r}? ' if close else ''}(valid: {', '.join(valid)})"


class Model(BaseModel):
    """A frozen part of a file, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise FieldError(str(key), f"unknown key; {choices(key, list(cls.model_fields))}")
        return {key: value for key, value in data.items() if value is not None}


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the field's type to read (YAML 1.1 takes 010 for 8), and refuses a repeated key."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def _parse(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        documents = [found for found in yaml.load_all(path.read_bytes(), _Loader) if found is not None]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; YAML takes spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}: {line}{error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: unreadable character at position {error.position}; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    if len(documents) != 1:
        raise InputError(f"{path}: {'holds several YAML documents; keep one' if documents else 'is empty'}")
    return documents[0]


def explain(error: ValidationError) -> str:
    """The first fault, as ``field: cause``."""
    fault = error.errors()[0]
    place, raised = list(fault["loc"]), fault.get("ctx", {}).get("error")
    if isinstance(raised, FieldError):
        place, cause = [*place, raised.field], raised.cause
    elif raised is not None:
        cause = str(raised)
    elif fault["type"] == "missing":
        cause = "missing; the list is too short" if isinstance(place[-1], int) else "missing; it is required"
    else:
        expected = {"model_type": "should be keys with values", "tuple_type": "should be a list in [ ]"}
        message = expected.get(fault["type"], fault["msg"].removeprefix("Input ").replace("Tuple", "the list"))
        cause = f"{message}, got {reprlib.repr(fault['input'])}"
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    return f"{field}: {cause}" if field else cause


M = TypeVar("M", bound=Model)


def load(model: type[M], folder: str, name_or_path: str | Path) -> M:
    path = shipped.locate(folder, name_or_path)
    try:
        return model.model_validate(_parse(path))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
