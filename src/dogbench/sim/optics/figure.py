"""The robot's shapes, placed by its joints."""

from collections.abc import Sequence

import numpy as np

from dogbench.sim.model import BASE_LINK, COLOURS, ORIGIN, Shape, links
from dogbench.sim.optics.bodies import BOX, CYLINDER, SPHERE, UPRIGHT, Array, Body, Role
from dogbench.task.robot import Robot
from dogbench.task.sensor_poses import axes_of

_ALONG_Y = ((1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, -1.0, 0.0))


def _body(shape: Shape) -> Body:
    (x, y, z), colour = shape.size_m, COLOURS[shape.colour][:3]
    if shape.kind == "drum":
        return Body(CYLINDER, shape.centre_m, _ALONG_Y, (x, z, y), colour, Role.ROBOT)
    return Body(BOX if shape.kind == "box" else SPHERE, shape.centre_m, UPRIGHT, shape.size_m, colour, Role.ROBOT)


class Figure:
    def __init__(self, robot: Robot) -> None:
        limbs = links(robot)
        names = [BASE_LINK, *(link.name for link in limbs)]
        shapes = [(Shape("box", robot.trunk.size_m, ORIGIN, "shell"),), *(link.shapes for link in limbs)]
        self.bodies = [_body(shape) for own in shapes for shape in own]
        self._owners = np.repeat(np.arange(len(shapes)), [len(own) for own in shapes])
        self._parents = [names.index(link.parent) for link in limbs]
        self._on_link = np.zeros((len(self.bodies), 4, 4))
        self._on_link[:, :3, :3] = [body.axes for body in self.bodies]
        self._on_link[:, :, 3] = [(*body.centre_m, 1.0) for body in self.bodies]
        # A joint's transform is the sum of these, weighted by 1, q, sin q and 1 - cos q (Rodrigues).
        self._terms = np.zeros((4, len(limbs), 4, 4))
        for joint, link in enumerate(limbs):
            rest, slide, sine, versine = self._terms[:, joint]
            rest[:], rest[:3, 3] = np.eye(4), link.origin_m
            if link.slides:
                slide[:3, 3] = link.axis
            else:
                x, y, z = link.axis
                sine[:3, :3] = ((0, -z, y), (z, 0, -x), (-y, x, 0))
                versine[:] = sine @ sine

    def placed(self, base_pose: Sequence[float], joint_positions: Sequence[float]) -> tuple[Array, Array]:
        """The centres (n, 3) and axes (n, 3, 3) of ``bodies`` in the scene."""
        q, (rest, slide, sine, versine) = np.array(joint_positions)[:, None, None], self._terms
        base = np.eye(4)
        base[:3, :3], base[:3, 3] = axes_of(base_pose[3:]), base_pose[:3]
        frames = [base]
        for parent, joint in zip(
            self._parents, rest + q * slide + np.sin(q) * sine + (1 - np.cos(q)) * versine, strict=True
        ):
            frames.append(frames[parent].dot(joint))
        placed = np.array(frames)[self._owners] @ self._on_link
        return placed[:, :3, 3], placed[:, :3, :3]
