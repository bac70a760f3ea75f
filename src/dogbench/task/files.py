"""Reading a YAML file into a validated value, or into one line that says what is wrong with it."""

import difflib
import math
import reprlib
import unicodedata
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from dogbench.errors import InputError
from dogbench.task import shipped

MAX_FILE_BYTES = 1_000_000
MAX_VALUES = 100_000


def _in_radians(angle: float) -> float:
    if abs(angle) > 6.3:
        raise ValueError(f"must be in radians, within a full turn; {angle:g} degrees is {math.radians(angle):.4f}")
    return angle


Angle = Annotated[float, AfterValidator(_in_radians)]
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
    lowered = {name.lower(): name for name in valid}
    close = [lowered[name] for name in difflib.get_close_matches(str(wrong).lower(), lowered, n=1)]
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
                raise FieldError(str(key), f"unknown key{_lookalike(str(key))}; {choices(key, list(cls.model_fields))}")
        return {key: value for key, value in data.items() if value is not None}


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the field's type to read (YAML 1.1 takes 010 for 8), and refuses a repeated key."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    yaml_constructors: ClassVar[dict[Any, Any]] = {
        tag: yaml.SafeLoader.construct_scalar if str(tag).endswith((":int", ":float", ":bool", ":timestamp")) else make
        for tag, make in yaml.SafeLoader.yaml_constructors.items()
    }

    def construct_document(self, node: yaml.Node) -> Any:
        @cache
        def size(part: yaml.Node) -> int:
            if isinstance(part, yaml.MappingNode):
                return 1 + sum(size(key) + size(value) for key, value in part.value)
            return 1 + sum(map(size, part.value)) if isinstance(part, yaml.SequenceNode) else 1

        if size(node) > MAX_VALUES:
            raise yaml.MarkedYAMLError(problem=f"holds more than {MAX_VALUES:,} values, with its aliases written out")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def _lookalike(text: str) -> str:
    """A hint at punctuation from a Chinese keyboard or a web page, which looks like YAML's and is not."""
    for character in text:
        plain = unicodedata.normalize("NFKC", character).replace("\N{MINUS SIGN}", "-")
        if plain != character and plain in set(":,.-[]{} "):
            return f"; replace the {unicodedata.name(character).lower()} with a plain {plain!r}"
    return ""


def _syntax_fault(error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark
    if mark is None:
        return str(error.problem)
    if "'\\t'" in str(error.problem):
        return f"line {mark.line + 1}: {error.problem}; YAML takes spaces, not tabs"
    # A key without a proper colon is noticed only on a later line.
    lines = (mark.buffer or "").splitlines()[: mark.line + 1]
    for number, line in [(number, line) for number, line in enumerate(lines, 1) if line.strip()][-2:]:
        if hint := _lookalike(line.partition(": ")[0]):
            return f"line {number}: {error.problem}{hint}"
    return f"line {mark.line + 1}: {error.problem}"


def _parse(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        documents = [found for found in yaml.load_all(path.read_bytes(), _Loader) if found is not None]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}: {_syntax_fault(error)}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: unreadable character at position {error.position}; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    if len(documents) != 1:
        raise InputError(f"{path}: {'holds several YAML documents; keep one' if documents else 'is empty'}")
    return documents[0]


_EXPECTED = {
    "model_type": "should be keys with values",
    "dict_type": "should be keys with values",
    "tuple_type": "should be a list in [ ]",
    "float_parsing": "should be a plain number such as 0.5, in SI units and without the unit",
    "bool_parsing": "should be true or false",
}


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
        message = _EXPECTED.get(fault["type"], fault["msg"].removeprefix("Input ").replace("Tuple", "the list"))
        got, brief = fault["input"], reprlib.Repr()
        brief.maxlevel = 2
        cause = f"{message.replace(' after validation', '')}, got {'nothing' if got is None else brief.repr(got)}"
        cause += _lookalike(got) if isinstance(got, str) else ""
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    return f"{field}: {cause}" if field else cause


M = TypeVar("M", bound=Model)


def load(model: type[M], folder: str, name_or_path: str | Path) -> M:
    path = shipped.locate(folder, name_or_path)
    try:
        return model.model_validate(_parse(path))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
