"""A floor plan for one seed: rooms joined by doorways, with the scene's tables, the start and furniture in them."""

import cmath
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from dogbench.task.draws import stream
from dogbench.task.files import FieldError
from dogbench.task.floor import outline
from dogbench.task.frames import quat_of_yaw
from dogbench.task.objects import SceneObject
from dogbench.task.ranges import FURNITURE, WALL, WALL_M, Generate
from dogbench.task.scene import Scene, StartPose

_TRIES = 40
_AGAINST_A_WALL = 0.6
# From the wall: a table leaves room for the hand behind a bottle.
_BEHIND_M = {"table": 0.2, "box": 0.02}
Rng = np.random.Generator


class _Area(NamedTuple):
    """Between the middles of its walls, from corner to corner (2,). A wall is an area with no width."""

    low: Any
    high: Any

    @property
    def size_m(self) -> Any:
        return self.high - self.low

    def cut(self, axis: int, begin: float, end: float) -> "_Area":
        low, high = self.low.copy(), self.high.copy()
        low[axis], high[axis] = begin, end
        return _Area(low, high)


def _divided(house: _Area, plan: Generate, rng: Rng) -> tuple[list[_Area], list[_Area]]:
    """Rooms and inner walls, by cutting the longest room in two again and again."""
    rooms, walls, wanted = [house], [], rng.integers(*plan.rooms, endpoint=True)
    while len(rooms) < wanted:
        rooms.sort(key=lambda room: room.size_m.max())
        axis = int(rooms[-1].size_m.argmax())
        if rooms[-1].size_m[axis] < 2 * plan.smallest_room_m:
            break
        room = rooms.pop()
        begin, end = room.low[axis], room.high[axis]
        at = begin + plan.smallest_room_m + rng.random() * (end - begin - 2 * plan.smallest_room_m)
        rooms += [room.cut(axis, begin, at), room.cut(axis, at, end)]
        walls.append(room.cut(axis, at, at))
    if len(rooms) < plan.rooms[0]:
        raise FieldError("generate.rooms", f"only {len(rooms)} fit the floor")
    return rooms, walls


def _doorway(wall: _Area, walls: list[_Area], plan: Generate, rng: Rng) -> _Area:
    """In the longest stretch of the wall on which no other ends."""
    axis = int(wall.size_m.argmax())
    ends = np.array([end for other in walls for end in other])
    joints = np.sort(ends[((ends >= wall.low) & (ends <= wall.high)).all(axis=1), axis])
    longest, width_m = np.diff(joints).argmax(), rng.uniform(*plan.doorway_m)
    spare_m = joints[longest + 1] - joints[longest] - width_m
    if spare_m < 3 * WALL_M:
        raise FieldError("generate.doorway_m", "a doorway does not fit between the walls that meet its own")
    jamb_m = min(0.5, spare_m / 2)
    begin = joints[longest] + jamb_m + rng.random() * (spare_m - 2 * jamb_m)
    return wall.cut(axis, begin, begin + width_m)


def _walls(house: _Area, inner: list[_Area], doorways: list[_Area], height_m: float) -> Iterator[SceneObject]:
    lines = [house.cut(axis, corner[axis], corner[axis]) for axis in (0, 1) for corner in house]
    for wall, doorway in zip(inner, doorways, strict=True):
        half = (wall.size_m > 0) * WALL_M / 2  # which each piece grows by
        lines += [_Area(wall.low, doorway.low - half), _Area(doorway.high + half, wall.high)]
    for line in lines:
        x, y, length, width = np.r_[(line.low + line.high) / 2, line.size_m + WALL_M].tolist()
        yield SceneObject(type="box", position=(x, y, 0.0), dimensions=(length, width, height_m))


class _Furnishing:
    """Keeps a gap between any two things, and between a thing and the walls unless it stands against one."""

    def __init__(self, doorways: list[_Area], gap_m: float) -> None:
        self._gap_m = gap_m
        self._taken = [shapely.LineString(doorway) for doorway in doorways]
        self._keep_m = [gap_m] * len(doorways)

    def _claim(self, shape: Any, own_m: float, others_m: float) -> bool:
        if self._taken and (shapely.distance(shape, self._taken) <= np.minimum(self._keep_m, own_m)).any():
            return False
        self._taken.append(shape)
        self._keep_m.append(others_m)
        return True

    def start(self, rooms: list[_Area], play_m: float, rng: Rng) -> StartPose:
        clear_m = self._gap_m / 2 + play_m
        for _ in range(_TRIES):
            room = rooms[rng.integers(len(rooms))]
            spare_m = room.size_m - 2 * clear_m - WALL_M
            x, y = (room.low + clear_m + WALL_M / 2 + rng.random(2) * spare_m).tolist()
            if spare_m.min() >= 0 and self._claim(shapely.Point(x, y), clear_m, clear_m):
                return StartPose(position=(x, y, 0.0), orientation=quat_of_yaw(rng.uniform(-math.pi, math.pi)))
        raise FieldError("generate.smallest_room_m", f"no room leaves {clear_m:g} m round the robot's start")

    def place(self, solid: SceneObject, rooms: list[_Area], rng: Rng) -> SceneObject | None:
        length, width, _ = solid.size_m
        for _ in range(_TRIES):
            room, side, against = rooms[rng.integers(len(rooms))], rng.integers(4), rng.random() < _AGAINST_A_WALL
            yaw = (side - 1) * math.pi / 2 if against else rng.uniform(-math.pi, math.pi)
            cos, sin = (abs(part) for part in (math.cos(yaw), math.sin(yaw)))
            margin_m = WALL_M / 2 + (_BEHIND_M[solid.type] if against else self._gap_m)
            inset = margin_m + np.array([cos * length + sin * width, sin * length + cos * width]) / 2
            spare_m, shares = room.size_m - 2 * inset, rng.random(2)
            if against:
                shares[side % 2] = side // 2
            # Across from the wall that it stands against, a way must remain.
            if spare_m.min() < 0 or (against and spare_m[side % 2] < self._gap_m):
                continue
            placed = solid.placed(complex(*(room.low + inset + shares * spare_m)), cmath.phase(cmath.rect(1, yaw)), 0.0)
            if self._claim(outline(placed), math.inf, self._gap_m):
                return placed
        return None


def _furniture(floor: _Furnishing, rooms: list[_Area], plan: Generate, rng: Rng) -> Iterator[SceneObject]:
    """Those pieces that find room."""
    for _ in range(rng.integers(*plan.furniture, endpoint=True)):
        width, length = sorted(rng.uniform(*plan.furniture_size_m, 2).tolist())
        size = (length, width, rng.uniform(*plan.furniture_height_m))
        if piece := floor.place(SceneObject(type="box", position=(0.0, 0.0, 0.0), dimensions=size), rooms, rng):
            yield piece


def generated(scene: Scene, plan: Generate, seed: int, attempt: int) -> Scene:
    """The scene as if it had been written out with that plan. Its tables go to one room after another."""
    rng = stream(seed, "floor plan", attempt)
    house = _Area(np.zeros(2), np.array([rng.uniform(*plan.length_m), rng.uniform(*plan.width_m)]))
    rooms, inner = _divided(house, plan, rng)
    doorways = [_doorway(wall, inner, plan, rng) for wall in inner]
    floor, objects = _Furnishing(doorways, scene.variation.gap_m), dict(scene.objects)
    tables = [name for name, found in objects.items() if found.type == "table"]
    for name, room in zip(tables, np.resize(rng.permutation(len(rooms)), len(tables)), strict=True):
        if not (table := floor.place(objects[name], [rooms[room]], stream(seed, f"place of {name}", attempt))):
            raise FieldError("generate.smallest_room_m", f"no room for {name!r} with variation.gap_m round it")
        objects[name] = table
    for delivery, bottle in zip(scene.deliveries, scene.bottles, strict=True):
        source = str(scene.source_of(delivery.bottle))
        objects[delivery.bottle] = bottle.carried(scene.objects[source], objects[source])
    start = floor.start(rooms, scene.variation.start_position_m, stream(seed, "place of the start", attempt))
    walls = _walls(house, inner, doorways, plan.wall_height_m)
    for prefix, solids in (
        (WALL, walls),
        (FURNITURE, _furniture(floor, rooms, plan, stream(seed, FURNITURE, attempt))),
    ):
        objects |= {f"{prefix}{number}": solid for number, solid in enumerate(solids, 1)}
    return scene.model_copy(update={"objects": objects, "robot_start_pose": start, "generate": None})
