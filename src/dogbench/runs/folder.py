"""A run folder: ``result.json`` and one bag an episode."""

import bisect
import fcntl
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from dogbench.bags.corrections import sync_folder
from dogbench.episode.result import Result
from dogbench.errors import InputError
from dogbench.stats.summary import Summary, summarise

FORMAT = 1
RESULT_FILE = "result.json"
_SHARED = ("agent", "source", "track", "suite", "scene", "robot", "rules")
SERIES_FILE = "series.json"
# The file is rewritten whole, so only as often as keeps that to this share of a run's time.
_SAVING_SHARE = 0.02


@dataclass(frozen=True)
class Entry:
    """``start_s`` places one of several episodes in its bag; ``before`` is its result under the bag's own rules."""

    bag: str
    result: Result
    start_s: float | None = None
    before: Result | None = None

    def to_json(self) -> dict[str, Any]:
        content = {"seed": self.result.seed, "bag": self.bag, **self.result.to_json()}
        if self.start_s is not None:
            content["start_s"] = self.start_s
        if self.before:
            content["before"] = {key: getattr(self.before, key) for key in ("rules", "outcome", "score", "metrics")}
        return content


def bag_name(index: int) -> str:
    return f"episode_{index:04d}"


def bags_in(folder: Path) -> list[Path]:
    found = (path for path in folder.glob("episode_*") if path.is_dir() and path.name[8:].isdecimal())
    return sorted(found, key=lambda path: (len(path.name), path.name))


def shared_facts(entries: Sequence[Entry]) -> dict[str, str | None]:
    # A bag that could not be read says nothing about the run.
    known = [e for e in entries if (e.result.outcome, e.result.source) != ("harness_error", "unknown")] or entries
    facts = {key: {getattr(e.result, key) for e in known} for key in _SHARED}
    return {key: "mixed" if len(values) > 1 else next(iter(values), None) for key, values in facts.items()}


def by_scene(entries: Sequence[Entry]) -> dict[str, Summary]:
    """Empty unless there are several, or they are a suite's."""
    results: dict[str, list[Result]] = {}
    for entry in entries:
        results.setdefault(entry.result.scene or "", []).append(entry.result)
    is_wanted = len(results) > 1 or any(entry.result.suite for entry in entries)
    return {scene: summarise(own) for scene, own in results.items() if scene and is_wanted}


def document(entries: Sequence[Entry]) -> dict[str, Any]:
    """The content of ``result.json``."""
    summaries = {"summary": asdict(summarise([entry.result for entry in entries]))}
    if scenes := by_scene(entries):
        summaries["scenes"] = {scene: asdict(summary) for scene, summary in scenes.items()}
    if any(entry.before for entry in entries):
        summaries["summary_before"] = asdict(summarise([entry.before or entry.result for entry in entries]))
    return {"format": FORMAT, **shared_facts(entries), **summaries, "episodes": [entry.to_json() for entry in entries]}


def dumps(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def check_unused(out: Path | None) -> None:
    if out and out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out}: exists already, and a run is never overwritten; choose another folder")


def claim(out: Path | None) -> Path:
    """Create the folder, or take an empty one. Of two runs that want it at once, one is refused."""
    stem = time.strftime("bags/run_%Y-%m-%d_%H-%M-%S")
    for attempt in count(1):
        folder = out or Path(stem if attempt == 1 else f"{stem}_{attempt}")
        check_unused(out)
        if (folder / SERIES_FILE).exists():  # begun in the same second, and perhaps with no result.json
            continue
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / RESULT_FILE).open("x", encoding="utf-8") as file:
                file.write(dumps(document([])))
            return folder
        except FileExistsError as error:
            if not folder.is_dir():
                raise InputError(f"{folder}: cannot be created: {error.filename} is a file") from None
        except OSError as error:
            raise InputError(f"{folder}: cannot be created: {error.strerror}") from None
    raise AssertionError


def write_whole(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a crash leaves either the old one or the new."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def save(folder: Path, entries: Sequence[Entry]) -> None:
    write_whole(folder / RESULT_FILE, dumps(document(entries)))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other process or thread holds the folder. The lock ends with its process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _place(entry: Entry) -> tuple[int, str]:
    return len(entry.bag), entry.bag


def put(folder: Path, entry: Entry) -> None:
    """Add or replace one entry, and keep the others as they are on the disk. The folder must be ``locked``."""
    save(folder, sorted([*(other for other in load(folder) if other.bag != entry.bag), entry], key=_place))


class Journal:
    """A run's results as they come, in any order."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: list[Entry] = []
        self._save_at_s = 0.0

    def add(self, bag: str, result: Result) -> None:
        bisect.insort(self.entries, Entry(bag, result), key=_place)
        if time.monotonic() >= self._save_at_s:
            self.save()

    def save(self) -> None:
        began_s = time.monotonic()
        save(self.folder, self.entries)
        self._save_at_s = began_s + (time.monotonic() - began_s) / _SAVING_SHARE


def check_format(path: Path, stored: int, newest: int) -> None:
    if stored > newest:
        raise InputError(f"{path}: in format {stored}, and this dogbench reads up to {newest}; upgrade it")


def load(folder: Path) -> list[Entry]:
    path = folder / RESULT_FILE
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored["format"], FORMAT)
        return [Entry(episode["bag"], Result.from_json(episode)) for episode in stored["episodes"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a dogbench result ({type(error).__name__}: {error})") from None
