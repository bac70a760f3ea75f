"""``corrections.jsonl``: what a referee added to a bag after it was closed. Lines are only ever appended."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError, field_validator

from dogbench.episode.episode import Event
from dogbench.errors import InputError, UnreadableError
from dogbench.task.files import Model, choices, explain
from dogbench.task.marks import MARKS
from dogbench.task.scene import MAX_BOTTLES

FORMAT = 1
CORRECTIONS_FILE = "corrections.jsonl"
# Ends a line whose writing was cut off, so that it is not taken for damage once others follow it.
_TORN = b" <torn>"


class _Mark(Model):
    t_ns: int
    kind: str
    detail: str = ""
    bottle: Annotated[int, Field(ge=0, lt=MAX_BOTTLES)] = 0
    impulse_n_s: Annotated[float, Field(ge=0)] = 0.0

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if kind not in (valid := [*MARKS, "retract", "void"]):
            raise ValueError(f"unknown kind {kind!r}; {choices(kind, valid)}")
        return kind


class Correction(Model):
    """``time`` is the wall clock's. ``start_ns`` names the episode, since a folder may hold other bags' files too."""

    format: Literal[1]
    time: str
    reason: str
    start_ns: int
    events: tuple[_Mark, ...]


@dataclass(frozen=True)
class Corrections:
    made: tuple[Correction, ...] = ()
    torn_lines: tuple[int, ...] = ()

    def of(self, start: Event | None) -> tuple[list[Event], list[str]]:
        """The events to add to the episode with that start, and the notes for its result."""
        own = [correction for correction in self.made if start and correction.start_ns == start.t_ns]
        notes = [f"corrected on {correction.time}: {correction.reason}" for correction in own]
        if others := len(self.made) - len(own):
            notes.append(f"{CORRECTIONS_FILE} holds {others} correction(s) of another episode, which were not applied")
        notes += [f"line {n} of {CORRECTIONS_FILE} was cut off while written, and not applied" for n in self.torn_lines]
        return [Event(**dict(mark)) for correction in own for mark in correction.events], notes


def bag_folder(bag: Path) -> Path:
    """Of a bag that is named by its folder, its ``metadata.yaml`` or a storage file."""
    return bag.resolve() if bag.is_dir() else bag.resolve().parent


def _is_torn(last_line: bytes) -> bool:
    """An editor, too, may leave off the final newline."""
    try:
        json.loads(last_line)
    except (ValueError, RecursionError):
        return bool(last_line.strip())
    return False


def _parsed(line: bytes, place: str) -> Correction:
    try:
        stored = json.loads(line)
        if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(
                f"{place} is in format {stored['format']}, and this dogbench reads up to {FORMAT}; upgrade it"
            )
        return Correction.model_validate(stored)
    except (ValueError, RecursionError) as error:
        fault = explain(error) if isinstance(error, ValidationError) else "not JSON"
        # Going on without it could count a trial that was voided.
        raise UnreadableError(f"{place} is damaged ({fault}); mend it, or restore the file") from None


def read_corrections(bag: Path) -> Corrections:
    try:
        lines = (bag_folder(bag) / CORRECTIONS_FILE).read_bytes().split(b"\n")
    except FileNotFoundError:
        return Corrections()
    except OSError as error:
        raise UnreadableError(f"{CORRECTIONS_FILE}: {error.strerror}") from None
    made, torn = [], []
    for number, line in enumerate(lines, start=1):
        if line.rstrip().endswith(_TORN) or (number == len(lines) and _is_torn(line)):
            torn.append(number)
        elif line.strip():
            made.append(_parsed(line, f"line {number} of {CORRECTIONS_FILE}"))
    return Corrections(tuple(made), tuple(torn))


def append_correction(bag: Path, start: Event, events: Sequence[Event], reason: str) -> None:
    """It is on the disk when this returns."""
    marks = [{name: getattr(event, name) for name in _Mark.model_fields} for event in events]
    time = datetime.now().astimezone().isoformat(timespec="seconds")
    content = {"format": FORMAT, "time": time, "reason": reason, "start_ns": start.t_ns, "events": marks}
    line = json.dumps(content, ensure_ascii=False, allow_nan=False).encode(errors="replace") + b"\n"
    with (bag_folder(bag) / CORRECTIONS_FILE).open("a+b") as file:
        file.seek(0)
        if unfinished := file.read().rpartition(b"\n")[2]:
            line = _TORN * _is_torn(unfinished) + b"\n" + line
        file.write(line)
        file.flush()
        os.fsync(file.fileno())
    sync_folder(bag_folder(bag))


def sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder is on the disk too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
