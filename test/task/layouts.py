"""Scenes for tests, as changes to the basic one."""

import math

import numpy as np

from dogbench.task.robot import load_robot
from dogbench.task.scene import MAX_BOTTLES, MAX_OBJECTS, Scene, load_scene

ROBOT = load_robot("reference")
BASIC = load_scene("basic")
GO2_PIPER = load_robot("go2_piper")
LAB = load_scene("lab")


def table(x, y, length=1.0, width=1.0, height=0.8, yaw=0.0):
    return {"type": "table", "position": [x, y, 0], "dimensions": [length, width, height], "yaw": yaw}


def box(x, y, length, width, height=1.0, yaw=0.0):
    return table(x, y, length, width, height, yaw) | {"type": "box"}


def person(x, y):
    return {"type": "person", "position": [x, y, 0], "radius": 0.25, "height": 1.7}


def bottle(x, y, top=0.8, radius=0.05, height=0.2, mass=0.5):
    return {"type": "cylinder", "position": [x, y, top + height / 2], "radius": radius, "height": height, "mass": mass}


def start(x, y, yaw=0.0):
    return {"position": [x, y, 0], "orientation": [0, 0, math.sin(yaw / 2), math.cos(yaw / 2)]}


def wall(x, door_y, door_m):
    """Across the scene at that x, too long to be worth walking round."""
    return {name: box(x, door_y + side * (door_m / 2 + 5), 0.1, 10, 2) for name, side in (("left", 1), ("right", -1))}


def scene(objects=None, **keys):
    data = BASIC.model_dump()
    return Scene.model_validate(data | {"objects": data["objects"] | (objects or {})} | keys)


def largest():
    """A hall with as many objects and bottles as a scene may have, each bottle far from its destination."""
    rng, objects, deliveries = np.random.default_rng(0), {}, []
    for index in range(MAX_BOTTLES):
        objects[f"source_{index}"], objects[f"bottle_{index}"] = table(-3, 4 * index), bottle(-3, 4 * index)
        objects[f"destination_{index}"] = table(42, 4 * (MAX_BOTTLES - index))
        deliveries.append({"bottle": f"bottle_{index}", "destination": f"destination_{index}"})
    for index in range(MAX_OBJECTS - len(objects)):
        x, y = (3 * np.array(divmod(index, 13)) + rng.uniform(-0.4, 0.4, 2)).tolist()
        objects[f"thing_{index}"] = box(x, y, 0.8, 0.5, yaw=rng.uniform(-3, 3)) if index % 2 else person(x, y)
    return Scene(scene_id="hall", objects=objects, deliveries=deliveries, robot_start_pose=start(-3, -3))


def _tables(source_m, destination_m):
    objects = {"water_source": table(0, 2, height=source_m), "water_bottle": bottle(0, 2, source_m)}
    return scene(objects | {"delivery_destination": table(3, 2, height=destination_m)})


def _doorway(width_m, door_y=0.5):
    return scene(wall(3, door_y, width_m) | {"delivery_destination": table(6, 2)}, robot_start_pose=start(1.2, 0))


ORDINARY = {
    "box between the tables": scene({"crate": box(1.5, 2, 0.6, 1.6)}),
    "wide doorway": _doorway(1.2),
    "narrow doorway": _doorway(0.8),
    "doorway off to one side": _doorway(0.9, door_y=-2),
    "person in the way": scene({"visitor": person(1.6, 1.6)}),
    "turned tables": scene({"water_source": table(0, 2, yaw=0.7), "delivery_destination": table(3, 2, 1.6, yaw=-1)}),
    "low to high": _tables(0.45, 1.05),
    "high to low": _tables(1.1, 0.4),
    "small bottle": scene({"water_bottle": bottle(0, 2, radius=0.028, height=0.12, mass=0.2)}),
    "large bottle": scene({"water_bottle": bottle(0, 2, radius=0.055, height=0.33, mass=2)}),
    "stools": scene({"water_source": table(0, 2, 0.35, 0.35), "delivery_destination": table(3, 2, 0.3, 0.3, 0.6)}),
    "tables against a wall": scene({"wall": box(1.5, 2.6, 8, 0.1, 2.5)}),
    "two bottles": scene(
        {"water_bottle": bottle(0.1, 1.8), "second": bottle(0.15, 2.2)}, deliveries=[{}, {"bottle": "second"}]
    ),
    "one bottle behind another": scene(
        {"second": bottle(0.2, 1.8)}, deliveries=[{}, {"bottle": "second"}], variation="none"
    ),
    "back to the start": scene(success_conditions={"robot_near_start": True}),
}


def ground(kind, x, y, length, width, height, yaw=0.0, **keys):
    return table(x, y, length, width, height, yaw) | {"type": kind} | keys


def raised(thing, by_m):
    x, y, z = thing["position"]
    return thing | {"position": [x, y, z + by_m]}


def walker(x, y, *path, **keys):
    return person(x, y) | {"path": path} | keys


def terrace(objects=None, **keys):
    """The destination is at x = 9 on a platform 0.4 m high, from x = 6 to 12. A ramp leads up to it along y = 2."""
    upstairs = {
        "platform": ground("platform", 9, 2, 6, 8, 0.4),
        "way_up": ground("ramp", 5, 2, 2, 2, 0.4),
        "delivery_destination": raised(table(9, 2), 0.4),
    }
    return scene(upstairs | (objects or {}), **keys)
