"""Where the configuration and message definitions that ship with dogbench are."""

from pathlib import Path

from dogbench.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package from a wheel, at the root of a checkout, or in the ROS package's share folder from colcon.
_PLACES = (_PACKAGE / "share", _PACKAGE.parents[1], *(up / "share" / "water_delivery" for up in _PACKAGE.parents))
ROOT = next(place for place in _PLACES if (place / "config" / "rules").is_dir())


def names(folder: str) -> list[str]:
    return sorted(path.stem for path in (ROOT / "config" / folder).glob("*.yaml"))


def locate(folder: str, name_or_path: str | Path) -> Path:
    """The shipped file of that name, or else the user's file at that path."""
    if name_or_path in names(folder):
        return ROOT / "config" / folder / f"{name_or_path}.yaml"
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(f"{name_or_path}: no such file, nor one of the shipped {folder} ({', '.join(names(folder))})")
    return path
