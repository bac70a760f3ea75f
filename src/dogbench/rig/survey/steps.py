"""What the operator is asked to do, in order."""

import cmath
import math
from dataclasses import dataclass

from dogbench.task.objects import SceneObject
from dogbench.task.profile import bottle_roles
from dogbench.task.scene import Scene

CORNERS = ("front left", "front right", "back right", "back left")
START, AHEAD, NEAR_BOUND, FAR_BOUND = FLOOR = ("start mark", "heading mark", "bounds' corner", "bounds' far corner")
FACING, WALKED, REVERSED = ("dog on the start mark", "dog walked ahead", "dog turned round")
_BOUNDS = "the rectangle that the dog's centre may not leave"


@dataclass(frozen=True)
class Step:
    """``body`` is the role that is tracked. With none, the operator types the ``figures``."""

    key: str
    prompt: str
    body: str = ""
    figures: tuple[str, ...] = ()


def tables_of(scene: Scene) -> list[str]:
    """The first bottle's source comes first."""
    source = scene.source_of(scene.deliveries[0].bottle)
    return sorted((name for name, found in scene.objects.items() if found.type == "table"), key=lambda n: n != source)


def inward_quarters(table: SceneObject, scene: Scene) -> int:
    """Quarter turns from a table's own x axis to the direction from its front, which faces the start, to its back."""
    start = complex(*scene.robot_start_pose.position[:2]) - complex(*table.position[:2])
    start *= cmath.rect(1, -table.yaw)
    return max(range(4), key=lambda k: -(start * cmath.rect(1, -k * math.pi / 2)).real - table.size_m[k % 2] / 2)


def corner(table: str, which: str) -> str:
    return f"{table}, {which}"


def marker_keys(role: str, scene: Scene) -> tuple[str, str, str]:
    """Upright, turned and lying, all at one corner, where the first bottle has just been."""
    upright = corner(tables_of(scene)[0], CORNERS[-1]) if role == "bottle" else f"{role} upright"
    return upright, f"{role} turned", f"{role} lying"


def _marker_steps(scene: Scene) -> list[Step]:
    steps = []
    for role, delivery in zip(bottle_roles(len(scene.bottles)), scene.deliveries, strict=True):
        upright, turned, lying = marker_keys(role, scene)
        name, where = delivery.bottle, f"the {CORNERS[-1]} corner of {tables_of(scene)[0]}"
        if role != "bottle":
            steps.append(Step(upright, f"Stand {name} at {where}, flush with both edges.", role))
        steps += [
            Step(turned, f"Give {name} a quarter to half a turn, and stand it flush at {where} again.", role),
            Step(lying, f"Lay {name} on its side near that corner, so that it cannot roll.", role),
        ]
    return steps


def tracked_steps(scene: Scene, tracks_dog: bool, has_odometry: bool) -> list[Step]:
    bottle, steps = scene.deliveries[0].bottle, []
    for number, table in enumerate(tables_of(scene)):
        for which in CORNERS:
            prompt = f"Stand {bottle} at the {which} corner of {table}, flush with both edges."
            steps.append(Step(corner(table, which), prompt, "bottle"))
        steps += [] if number else _marker_steps(scene)
    floor = {
        NEAR_BOUND: f"at a corner of {_BOUNDS}",
        FAR_BOUND: "at the opposite corner of that rectangle",
        AHEAD: "on the heading mark",
        START: "on the start mark",
    }
    steps += [Step(key, f"Stand {bottle} on the floor, {where}.", "bottle") for key, where in floor.items()]
    dog = {
        FACING: "Stand the dog with its trunk's centre over the start mark, facing the heading mark.",
        WALKED: "Walk the dog straight ahead with its remote, about as far as the heading mark, and let it stand.",
        REVERSED: "Stand the dog with its trunk's centre over the start mark, its tail to the heading mark.",
    }
    return steps + [Step(key, dog[key], "base") for key in dog if tracks_dog and (has_odometry or key != WALKED)]


def tape_steps(scene: Scene) -> list[Step]:
    steps, place = [], ("x", "y")
    for number, table in enumerate(tables_of(scene)):
        prompt = f"Measure {table}: along its front, from front to back, and from the floor to its top."
        steps.append(Step(table, prompt, figures=("length", "depth", "height")))
        for which in CORNERS[:2] if number else ():
            steps.append(Step(corner(table, which), f"Where is the {which} corner of {table}?", figures=place))
    floor = {
        NEAR_BOUND: f"a corner of {_BOUNDS}",
        FAR_BOUND: "the opposite corner of that rectangle",
        AHEAD: "the heading mark",
        START: "the start mark",
    }
    return steps + [Step(key, f"Where is {what}?", figures=place) for key, what in floor.items()]


def briefing(scene: Scene, by_tape: bool) -> list[str]:
    source = tables_of(scene)[0]
    lines = [
        "Tape two marks on the floor: the start mark, where the dog starts, and the heading mark, 1 m ahead of it.",
        "A table's front is the side that faces the start mark; left and right are as you see them from there.",
        f"The bounds are a rectangle that runs along the edges of {source}; keep it 0.5 m clear of the walls.",
    ]
    axes = f"Type metres. From the front left corner of {source}, x runs right along its front, and y to its back."
    return [*lines, *[axes] * by_tape]
