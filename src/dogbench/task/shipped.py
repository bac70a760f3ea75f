"""Where the configuration and message definitions that ship with dogbench are."""

from pathlib import Path

from dogbench.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
# An installed package carries them in share/; a checkout keeps the one copy at its root.
ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parents[1]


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
