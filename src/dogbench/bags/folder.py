"""Which files make up a bag folder.

``metadata.yaml`` is often missing or wrong, so it only chooses among the files and says what may be missing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from dogbench.errors import InputError, UnreadableError

METADATA = "metadata.yaml"
_STORAGE = re.compile(r"(?P<bag>[^.].*?)(_(?P<part>\d+))?\.(mcap|db3|bag)(\.zstd)?", re.IGNORECASE)
_MAX_METADATA_BYTES = 2**24
_MAX_DEPTH = 20


@dataclass(frozen=True)
class Contents:
    files: list[Path]
    problems: list[str]


def _scalars_under(key: str, text: bytes) -> Iterator[str]:
    """From the parser's events, since the loader crashes on deep nesting with some builds of libyaml."""
    depth, found = 0, False
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        ends = isinstance(event, yaml.CollectionEndEvent)
        depth += isinstance(event, yaml.CollectionStartEvent) - ends
        if depth > _MAX_DEPTH or (found and ends):
            return
        if isinstance(event, yaml.ScalarEvent):
            yield from [event.value] * found
            found = found or event.value == key


def _listed(metadata: Path) -> dict[str, None]:
    """File names, in order and without ``.zstd``."""
    if not metadata.is_file():
        return {}
    try:
        with metadata.open("rb") as file:
            names = _scalars_under("relative_file_paths", file.read(_MAX_METADATA_BYTES))
        return dict.fromkeys(name.rpartition("/")[2].removesuffix(".zstd") for name in names)
    except (OSError, yaml.YAMLError):
        return {}


def contents(folder: Path) -> Contents:
    try:
        found = {path: match for path in sorted(folder.iterdir()) if (match := _STORAGE.fullmatch(path.name))}
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    # A recorder that was killed while compressing leaves both; the plain file is the whole one.
    by_name = {path.name.removesuffix(".zstd"): path for path in reversed(found) if path.is_file()}
    listed = _listed(folder / METADATA)
    if by_name.keys() & listed.keys():
        missing = [f"{name}: listed in {METADATA}, but missing" for name in listed if name not in by_name]
        unread = [f"{name}: not listed in {METADATA}, so not read" for name in sorted(by_name) if name not in listed]
        return Contents([by_name[name] for name in listed if name in by_name], missing + unread)
    if not by_name:
        inside = [path.name for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith(".")]
        hint = f"; name the folders inside it instead ({', '.join(inside[:3])})" if inside else ""
        raise UnreadableError(f"not a bag: it holds no .mcap, .db3 or .bag file{hint}")
    if len({found[path]["bag"] for path in by_name.values()}) > 1:
        raise InputError(f"holds several bags; name one or more of them: {', '.join(sorted(by_name)[:5])}")
    return Contents(sorted(by_name.values(), key=lambda path: int(found[path]["part"] or 0)), [])
