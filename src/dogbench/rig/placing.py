"""Where the robot and the bottles must be for a trial to pair with the simulated episode of its seed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from dogbench.rig.senses import Anchor, Pose, Senses
from dogbench.task.controls import Tolerances
from dogbench.task.frames import SCENE_FRAME, wrap
from dogbench.task.objects import SceneObject
from dogbench.task.profile import bottle_roles
from dogbench.task.scene import Scene

_SEEN_S = 0.5


@dataclass(frozen=True)
class Place:
    """``fault`` says how it is seen to be off, if it is."""

    thing: str
    where: str
    is_seen: bool = False
    fault: str = ""

    def __str__(self) -> str:
        return f"{self.thing}: {self.where}; {self.fault or ('in place' if self.is_seen else 'not tracked')}"


def _robot(scene: Scene, base: Pose | None, limits: Tolerances) -> Place:
    start = scene.robot_start_pose
    where = f"x {start.position[0]:.2f} m, y {start.position[1]:.2f} m, facing {math.degrees(start.yaw_rad):.0f}°"
    if base is None or base.frame != SCENE_FRAME:
        return Place("robot", where)
    gap, turn = complex(*start.position[:2]) - base.point, wrap(start.yaw_rad - base.yaw_rad)
    moves = []
    if abs(gap) > limits.robot_m:
        own = gap * complex(math.cos(base.yaw_rad), -math.sin(base.yaw_rad))
        along, across = ("forwards", "back")[own.real < 0], ("left", "right")[own.imag < 0]
        moves.append(f"move it {abs(own.real):.2f} m {along} and {abs(own.imag):.2f} m to its {across}")
    if abs(turn) > limits.robot_rad:
        moves.append(f"turn it {abs(math.degrees(turn)):.0f}° to its {('left', 'right')[turn < 0]}")
    return Place("robot", where, True, ", and ".join(moves))


def _on_table(bottle: SceneObject, table: SceneObject) -> str:
    """For a tape measure: from the two nearest edges, named by the scene's axis that they face."""
    own = complex(*bottle.position[:2]) - complex(*table.position[:2])
    own *= complex(math.cos(table.yaw), -math.sin(table.yaw))
    parts = []
    for offset, length, facing in ((own.real, table.size_m[0], 0.0), (own.imag, table.size_m[1], math.pi / 2)):
        side = ("+x", "+y", "-x", "-y")[round((table.yaw + facing + math.pi * (offset < 0)) / (math.pi / 2)) % 4]
        parts.append(f"{length / 2 - abs(offset):.2f} m from its {side} edge")
    return " and ".join(parts)


def bottle_fault(pose: Pose, bottle: SceneObject, within_m: float) -> str:
    """Empty if that pose, in the scene, is the bottle's place."""
    if pose.frame != SCENE_FRAME:
        return f"its frame {pose.frame!r} has no place in the scene; run `dogbench survey`"
    dx, dy, dz = (goal - now for goal, now in zip(bottle.position, pose.values, strict=False))
    if math.hypot(dx, dy) > within_m:
        return f"move it {dx:+.2f} m in x and {dy:+.2f} m in y"
    return f"it is seen {-dz:+.2f} m from its height; check the survey" if abs(dz) > within_m / 2 else ""


def places(scene: Scene, senses: Senses, limits: Tolerances, now_ns: int) -> Iterator[Place]:
    base = senses.poses.get("base")
    yield _robot(scene, base, limits)
    anchor = Anchor.of(base, scene.robot_start_pose) if base else Anchor()
    for role, delivery, bottle in zip(bottle_roles(len(scene.bottles)), scene.deliveries, scene.bottles, strict=True):
        table = str(scene.source_of(delivery.bottle))
        where = f"on {table}, {_on_table(bottle, scene.objects[table])}"
        if senses.age_s(role, now_ns) > _SEEN_S:
            yield Place(delivery.bottle, where)
        else:
            yield Place(delivery.bottle, where, True, bottle_fault(anchor(senses.poses[role]), bottle, limits.bottle_m))
