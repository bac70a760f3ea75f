"""The scene file and the profile file that a survey writes."""

import cmath
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from dogbench.errors import InputError
from dogbench.rig.survey.fit import Fit
from dogbench.rig.survey.room import Room, Table
from dogbench.rig.survey.steps import START, inward_quarters
from dogbench.task import shipped
from dogbench.task.frames import quat_of_yaw, wrap
from dogbench.task.objects import SceneObject
from dogbench.task.profile import Placement, Profile
from dogbench.task.scene import Scene

SCENE_FILE, PROFILE_FILE = "scene.yaml", "profile.yaml"
_SUFFIX = "_surveyed"
_METRE_DIGITS, _ANGLE_DIGITS = 4, 6


def _rounded(values: Iterable[float], digits: int = _METRE_DIGITS) -> list[float]:
    return [round(float(value), digits) + 0.0 for value in values]  # adding zero mends -0.0


def _table(found: Table, quarters: int) -> SceneObject:
    """Its own axes point as they did, so that its dimensions keep their order."""
    sides = (found.length_m, found.depth_m) if quarters % 2 else (found.depth_m, found.length_m)
    return SceneObject.model_validate(
        {
            "type": "table",
            "position": _rounded([found.centre.real, found.centre.imag, 0.0]),
            "yaw": _rounded([wrap(cmath.phase(found.along) - (quarters - 1) * math.pi / 2)], _ANGLE_DIGITS)[0],
            "dimensions": _rounded([*sides, found.height_m]),
        }
    )


def _seat(bottle: SceneObject, planned: SceneObject, table: SceneObject, quarters: int) -> list[float]:
    """As far from its nearest edge as it was, and at the same share of the way along it."""
    turn = cmath.rect(1, planned.yaw)
    own = (complex(*bottle.position[:2]) - complex(*planned.position[:2])) / turn
    was, front = (own.real, own.imag), -(1j**quarters)
    now = [offset * new / old for offset, new, old in zip(was, table.size_m, planned.size_m, strict=False)]
    axis = int(abs((complex(*planned.along_nearest_edge(*bottle.position[:2])) / turn).real) > 0.5)
    side = math.copysign(1, round(was[axis], 9) or (front.real, front.imag)[axis])
    now[axis] = was[axis] + side * (table.size_m[axis] - planned.size_m[axis]) / 2
    place = complex(*table.position[:2]) + complex(*now) * cmath.rect(1, table.yaw)
    return _rounded([place.real, place.imag, table.top_m + bottle.size_m[2] / 2])


def scene_document(scene: Scene, room: Room) -> dict[str, Any]:
    """Not validated, so that a room in which the task cannot be done is still written down."""
    document = scene.model_dump(mode="json", exclude_unset=True)
    quarters = {name: inward_quarters(scene.objects[name], scene) for name in room.tables}
    tables = {name: _table(found, quarters[name]) for name, found in room.tables.items()}
    document["objects"] |= {name: table.model_dump(mode="json", exclude_unset=True) for name, table in tables.items()}
    for delivery, bottle in zip(scene.deliveries, scene.bottles, strict=True):
        on = str(scene.source_of(delivery.bottle))
        document["objects"][delivery.bottle]["position"] = _seat(bottle, scene.objects[on], tables[on], quarters[on])
    start, (xs, ys) = room.marks[START], room.bounds
    return document | {
        "scene_id": scene.scene_id.removesuffix(_SUFFIX) + _SUFFIX,
        "robot_start_pose": {
            "position": _rounded([start.real, start.imag, 0.0]),
            "orientation": _rounded(quat_of_yaw(room.heading_rad), _ANGLE_DIGITS),
        },
        "bounds": {"x": _rounded(xs), "y": _rounded(ys)},
    }


def _placements(placements: Mapping[str, Placement]) -> dict[str, Any]:
    return {
        name: {"position": _rounded(found.position), "orientation": _rounded(found.quat_xyzw, _ANGLE_DIGITS)}
        for name, found in placements.items()
    }


def profile_document(given: str, profile: Profile, found: Fit) -> dict[str, Any]:
    """``given`` is the name or path that ``profile`` was loaded by."""
    document: dict[str, Any] = {"name": profile.name + _SUFFIX, "based_on": given}
    if given not in shipped.names("profiles"):
        document = profile.model_dump(mode="json", exclude_defaults=True)
    for section, placements in (("frames", found.frames), ("markers", found.markers)):
        if placements:
            document[section] = document.get(section, {}) | _placements(placements)
    return document


def check_unwritten(folder: Path) -> None:
    for path in (folder / SCENE_FILE, folder / PROFILE_FILE):
        if path.is_symlink() or path.exists():
            raise InputError(f"{path}: exists already, and a survey never overwrites; choose another folder")


class _Dumper(yaml.SafeDumper):
    """Lists of numbers on one line, and all else in blocks, as in the shipped files."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, not any(isinstance(item, dict) for item in sequence))


def write(folder: Path, documents: Mapping[str, dict[str, Any]]) -> None:
    """All or none, so that the same command can be run again."""
    check_unwritten(folder)
    made: list[Path] = []
    try:
        for name, document in documents.items():
            with (folder / name).open("x", encoding="utf-8") as file:
                made.append(folder / name)
                file.write("# Written by `dogbench survey`.\n")
                yaml.dump(document, file, _Dumper, sort_keys=False, allow_unicode=True, width=120)
    except BaseException:
        for path in made:
            path.unlink()
        raise
