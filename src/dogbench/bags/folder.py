"""Which files make up a bag folder.

``metadata.yaml`` is often missing or wrong, so it only chooses among the files and says what may be missing.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from dogbench.errors import InputError, UnreadableError

METADATA = "metadata.yaml"
_STORAGE = re.compile(r"(?P<bag>[^.].*?)(_(?P<part>\d+))?\.(mcap|db3|bag)(\.zstd)?", re.IGNORECASE)
_MAX_METADATA_BYTES = 2**24


@dataclass(frozen=True)
class Contents:
    files: list[Path]
    problems: list[str]


def _listed(folder: Path) -> list[str]:
    try:
        with (folder / METADATA).open("rb") as file:
            stored = yaml.load(file.read(_MAX_METADATA_BYTES), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        names = stored["rosbag2_bagfile_information"]["relative_file_paths"]
        return [name.rpartition("/")[2].removesuffix(".zstd") for name in names]
    except (OSError, yaml.YAMLError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def contents(folder: Path) -> Contents:
    try:
        found = {path: match for path in sorted(folder.iterdir()) if (match := _STORAGE.fullmatch(path.name))}
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    # A recorder that was killed while compressing leaves both; the plain file is the whole one.
    by_name = {path.name.removesuffix(".zstd"): path for path in reversed(found) if path.is_file()}
    listed = _listed(folder)
    if by_name.keys() & set(listed):
        missing = [f"{name}: listed in {METADATA}, but missing" for name in listed if name not in by_name]
        return Contents([by_name[name] for name in dict.fromkeys(listed) if name in by_name], missing)
    if not by_name:
        inside = [path.name for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith(".")]
        hint = f"; name the folders inside it instead ({', '.join(inside[:3])})" if inside else ""
        raise UnreadableError(f"not a bag: it holds no .mcap, .db3 or .bag file{hint}")
    if len({found[path]["bag"] for path in by_name.values()}) > 1:
        raise InputError(f"holds several bags; name one or more of them: {', '.join(sorted(by_name)[:5])}")
    return Contents(sorted(by_name.values(), key=lambda path: int(found[path]["part"] or 0)), [])
