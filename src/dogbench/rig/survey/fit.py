"""From all of a survey's points to the room, the tracker's frame and the markers."""

import cmath
from collections.abc import Mapping
from dataclasses import dataclass, field

from dogbench.episode.setup import Setup
from dogbench.rig.survey import bottle, dog
from dogbench.rig.survey.points import MisfitError, Points, Reading
from dogbench.rig.survey.room import Residual, Room, corner_keys, into_scene, taped
from dogbench.rig.survey.rotations import UP, turn_onto
from dogbench.rig.survey.steps import FACING, FLOOR, marker_keys, tables_of
from dogbench.task.frames import product, quat_of_yaw
from dogbench.task.profile import NONE, Placement, Profile, bottle_roles

_ODOMETRY_FRAME = "odom"


@dataclass(frozen=True)
class Fit:
    """``room`` is in the scene."""

    room: Room
    residuals: list[Residual]
    frames: dict[str, Placement] = field(default_factory=dict)
    markers: dict[str, Placement] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def has_tracker(profile: Profile, role: str) -> bool:
    """A base pose that is the robot's own odometry has no markers, and no fixed frame."""
    return profile.bindings(1).get(role, NONE) not in (NONE, profile.sensors.get("odometry"))


def _frame_name(readings: Mapping[str, Reading]) -> str:
    frames = [reading.frame for reading in readings.values()]
    usual = max(frames, key=frames.count)
    if others := [key for key, reading in readings.items() if reading.frame != usual]:
        raise MisfitError(f"most poses are in frame {usual!r}, and some in {readings[others[0]].frame!r}", *others)
    return usual


def _tracked(readings: Mapping[str, Reading], setup: Setup) -> Fit:
    scene, robot, profile = setup.scene, setup.robot, setup.rig
    assert scene and robot and profile
    name, (up, residuals) = _frame_name(readings), bottle.vertical(readings, scene)
    markers, notes = {}, list[str]()
    upright = [*FLOOR, *(key for table in tables_of(scene) for key in corner_keys(table))]
    for role, delivery, body in zip(bottle_roles(setup.bottles), scene.deliveries, scene.bottles, strict=True):
        also = upright if role == "bottle" else []
        markers[role], residual = bottle.marker(readings, marker_keys(role, scene), also, up, delivery.bottle, body)
        residuals.append(residual)
    room, floor_m, squares = bottle.room_of(readings, scene, up, markers["bottle"])
    turn, shift = into_scene(room, scene, robot.working_reach_m)
    orientation = product(quat_of_yaw(cmath.phase(turn)), turn_onto(up, UP))
    room, frame = (
        room.moved(turn, shift),
        Placement(position=(shift.real, shift.imag, -floor_m), orientation=orientation),
    )
    residuals += squares
    if FACING in readings:
        stance = dog.Stance(robot.standing_height_m, bool(profile.legs and profile.legs.kind == "unitree"))
        markers["base"], stances, notes = dog.marker(readings, frame, room, stance)
        residuals += stances
    if name == _ODOMETRY_FRAME:
        notes.append(f"The frame {name!r} is not written, since it moves whenever the robot is switched on.")
    return Fit(room, residuals, {} if name == _ODOMETRY_FRAME else {name: frame}, markers, notes)


def fit(points: Points, setup: Setup) -> Fit:
    """Raises ``MisfitError``."""
    scene, robot, profile = setup.scene, setup.robot, setup.rig
    assert scene and robot and profile
    if points.readings:
        found = _tracked(points.readings, setup)
    else:
        room, residuals = taped(points.figures, scene)
        found = Fit(room.moved(*into_scene(room, scene, robot.working_reach_m)), residuals)
    if has_tracker(profile, "base") and "base" not in found.markers:
        kept = "any frame and marker that the profile gives it are kept as they were"
        found.notes.append(f"The dog is not tracked in one frame with the bottle, so it was not surveyed: {kept}.")
    if fixed := [name for name, thing in scene.obstacles.items() if thing.type != "table"]:
        found.notes.append(f"Not surveyed, and left where they were beside {tables_of(scene)[0]}: {', '.join(fixed)}.")
    return found
