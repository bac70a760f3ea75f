"""The robot's links and joints, generated from its file, and the same as URDF."""

import math
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dogbench.task.frames import Vector
from dogbench.task.robot import JOINTS, LEGS, Robot

BASE_LINK = "base_link"
X, Y, Z, ORIGIN = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)
COLOURS = {
    "shell": (0.98, 0.72, 0.08, 1.0),
    "dark": (0.16, 0.17, 0.19, 1.0),
    "metal": (0.72, 0.74, 0.77, 1.0),
    "light": (0.45, 0.90, 1.0, 1.0),
    "floor": (0.90, 0.91, 0.93, 1.0),
    "table": (0.80, 0.70, 0.58, 1.0),
    "box": (0.52, 0.56, 0.62, 1.0),
    "person": (0.86, 0.34, 0.30, 1.0),
    "cylinder": (0.10, 0.55, 0.95, 1.0),
}


@dataclass(frozen=True)
class Shape:
    """A box of that size, a sphere of diameter ``size_m[0]``, or a drum of that diameter and ``size_m[1]`` along y."""

    kind: Literal["box", "sphere", "drum"]
    size_m: Vector
    centre_m: Vector
    colour: str
    solid: bool = True


@dataclass(frozen=True)
class Link:
    """A link and the joint that moves it. Its mass is spread through its first shape."""

    name: str
    parent: str
    origin_m: Vector
    axis: Vector
    mass_kg: float
    shapes: tuple[Shape, ...]
    rotor_inertia_kg_m2: float = 0.0
    slides: bool = False


def _ball(diameter_m: float, centre_m: Vector, colour: str, solid: bool = True) -> Shape:
    return Shape("sphere", (diameter_m,) * 3, centre_m, colour, solid=solid)


def _drum(diameter_m: float, width_m: float, centre_m: Vector, colour: str) -> Shape:
    return Shape("drum", (diameter_m, width_m, diameter_m), centre_m, colour, solid=False)


def _leg(robot: Robot, leg: str) -> list[Link]:
    legs, side = robot.legs, 1 if leg[1] == "L" else -1
    (hip, thigh, calf), (hip_kg, thigh_kg, calf_kg) = legs.lengths_m, legs.masses_kg
    mount = (legs.hip_position_m[0] * (1 if leg[0] == "F" else -1), legs.hip_position_m[1] * side, 0.0)
    foot, rotor = 2 * legs.foot_radius_m, legs.rotor_inertia_kg_m2
    hip_shapes = (_ball(1.8 * foot, (0, side * hip / 2, 0), "dark", solid=False),)
    thigh_shapes = (
        Shape("box", (foot, 0.7 * foot, thigh), (0, 0, -thigh / 2), "shell"),
        _ball(1.1 * foot, (0, 0, -thigh), "dark"),
        _drum(1.8 * foot, 0.8 * foot, ORIGIN, "shell"),
        _drum(1.1 * foot, 0.95 * foot, ORIGIN, "dark"),
    )
    # The shin is thinner than knee and foot, so on a flat floor a calf can only touch with its foot.
    calf_shapes = (
        Shape("box", (0.4 * foot, 0.4 * foot, calf - foot), (0, 0, -calf / 2), "dark"),
        _ball(foot, (0, 0, -calf), "dark"),
    )
    return [
        Link(f"{leg}_hip", BASE_LINK, mount, X, hip_kg, hip_shapes, rotor),
        Link(f"{leg}_thigh", f"{leg}_hip", (0, side * hip, 0), Y, thigh_kg, thigh_shapes, rotor),
        Link(f"{leg}_calf", f"{leg}_thigh", (0, 0, -thigh), Y, calf_kg, calf_shapes, rotor),
    ]


def _finger(robot: Robot, name: str, side: int) -> Link:
    opening = robot.gripper.max_opening_m
    stud = opening / 10
    pad = Shape("box", (0.36 * opening, stud / 2, 0.4 * opening), (0, side * stud, 0), "metal")
    # Three studs a finger seat the bottle as V-shaped jaws would; between flat pads it pivots on a long carry.
    studs = [
        _ball(stud, (x * 0.12 * opening, side * stud / 2, z * 0.14 * opening), "dark")
        for x, z in ((side, 1), (side, -1), (-side, 0))
    ]
    rail = Shape("box", (0.4 * opening, stud / 2, 2 * stud), (-0.38 * opening, side * stud, 0), "metal", solid=False)
    origin, mass = (robot.arm.hand_m, 0.0, 0.0), robot.gripper.finger_mass_kg
    return Link(name, "hand", origin, (0, side, 0), mass, (pad, *studs, rail), slides=True)


def _arm(robot: Robot) -> list[Link]:
    arm, opening = robot.arm, robot.gripper.max_opening_m
    upper, half, kg = arm.upper_arm_m, arm.forearm_m / 2, arm.masses_kg
    girth, rotor = upper / 8, robot.legs.rotor_inertia_kg_m2 / 4
    neck = max(arm.shoulder_position_m[2] - robot.trunk.size_m[2] / 2, girth)
    palm_m = max(arm.hand_m - 0.55 * opening, opening / 5)

    def beam(length_m: float, scale: float, colour: str) -> Shape:
        return Shape("box", (length_m, scale * girth, scale * girth), (length_m / 2, 0, 0), colour)

    def knuckle(scale: float) -> Shape:
        return _drum(scale * girth, 0.85 * scale * girth, ORIGIN, "dark")

    turret = Shape("box", (1.6 * girth, 1.6 * girth, neck), (0, 0, -neck / 2), "dark")
    palm = Shape("box", (opening / 6, 1.25 * opening, girth), (palm_m - opening / 12, 0, 0), "metal")
    return [
        Link("turret", BASE_LINK, arm.shoulder_position_m, Z, kg[0], (turret,), rotor),
        Link("upper_arm", "turret", ORIGIN, Y, kg[1], (beam(upper, 1, "shell"), knuckle(1.9)), rotor),
        Link("elbow", "upper_arm", (upper, 0, 0), Y, kg[2], (beam(half, 0.9, "shell"), knuckle(1.6)), rotor),
        Link("forearm", "elbow", (half, 0, 0), X, kg[3], (beam(half, 0.75, "metal"),), rotor),
        Link("wrist", "forearm", (half, 0, 0), Y, kg[4], (knuckle(1.3),), rotor),
        Link("hand", "wrist", ORIGIN, X, kg[5], (beam(palm_m, 0.7, "shell"), palm), rotor),
        _finger(robot, "left_finger", 1),
        _finger(robot, "right_finger", -1),
    ]


def links(robot: Robot) -> list[Link]:
    """Every link but the trunk, in the order of ``JOINTS``."""
    return [*(link for leg in LEGS for link in _leg(robot, leg)), *_arm(robot)]


def _text(values: tuple[float, ...]) -> str:
    return " ".join(f"{value:.9g}" for value in values)


def _add_geometry(geometry: Element, shape: Shape) -> None:
    radius = f"{shape.size_m[0] / 2:.9g}"
    if shape.kind == "box":
        SubElement(geometry, "box", size=_text(shape.size_m))
    elif shape.kind == "sphere":
        SubElement(geometry, "sphere", radius=radius)
    else:
        SubElement(geometry, "cylinder", radius=radius, length=f"{shape.size_m[1]:.9g}")


def _add_link(root: Element, name: str, mass_kg: float, shapes: tuple[Shape, ...], rotor: float) -> None:
    link = SubElement(root, "link", name=name)
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=_text(shapes[0].centre_m))
    SubElement(inertial, "mass", value=f"{mass_kg:.9g}")
    x, y, z = (mass_kg * side**2 / 12 for side in shapes[0].size_m)
    moments = {"ixx": y + z + rotor, "iyy": x + z + rotor, "izz": x + y + rotor, "ixy": 0, "ixz": 0, "iyz": 0}
    SubElement(inertial, "inertia", {key: f"{value:.9g}" for key, value in moments.items()})
    for shape in reversed(shapes):  # PyBullet's window paints a whole link in its last colour
        for tag in ["visual"] + ["collision"] * shape.solid:
            part = SubElement(link, tag)
            turn = _text((math.pi / 2 * (shape.kind == "drum"), 0, 0))
            SubElement(part, "origin", xyz=_text(shape.centre_m), rpy=turn)
            _add_geometry(SubElement(part, "geometry"), shape)
            if tag == "visual":
                SubElement(SubElement(part, "material", name=shape.colour), "color", rgba=_text(COLOURS[shape.colour]))


def urdf(robot: Robot, mass_scale: float = 1.0) -> str:
    root = Element("robot", name=robot.name)
    length, width, height = robot.trunk.size_m
    trim = (
        Shape("box", (0.02, 0.8 * width, 0.6 * height), (length / 2, 0, 0), "dark", solid=False),
        Shape("box", (0.024, 0.55 * width, 0.12 * height), (length / 2, 0, 0.08 * height), "light", solid=False),
        Shape("box", (0.55 * length, 1.02 * width, 0.36 * height), (0, 0, -0.33 * height), "dark", solid=False),
        Shape("box", (0.55 * length, 0.7 * width, 0.012), (-0.15 * length, 0, height / 2), "dark", solid=False),
    )
    trunk = Shape("box", robot.trunk.size_m, ORIGIN, "shell")
    _add_link(root, BASE_LINK, mass_scale * robot.trunk.mass_kg, (trunk, *trim), 0)
    for name, link, limits in zip(JOINTS, links(robot), robot.joint_limits, strict=True):
        _add_link(root, link.name, mass_scale * link.mass_kg, link.shapes, link.rotor_inertia_kg_m2)
        joint = SubElement(root, "joint", name=name, type="prismatic" if link.slides else "revolute")
        SubElement(joint, "parent", link=link.parent)
        SubElement(joint, "child", link=link.name)
        SubElement(joint, "origin", xyz=_text(link.origin_m))
        SubElement(joint, "axis", xyz=_text(link.axis))
        bounds = {"lower": limits.lower, "upper": limits.upper, "effort": limits.effort, "velocity": limits.speed}
        SubElement(joint, "limit", {key: f"{value:.9g}" for key, value in bounds.items()})
    indent(root)  # PyBullet drops characters from very long lines
    return tostring(root, encoding="unicode")
