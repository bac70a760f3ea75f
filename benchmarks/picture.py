"""Draws docs/dog.png: one moment of a delivery in the basic scene. Run it as ``python benchmarks/picture.py``."""

from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pybullet as pb
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from dogbench.agents.reference import Reference
from dogbench.episode.observation import Observation
from dogbench.sim.bullet import Bullet
from dogbench.sim.simulator import Simulator
from dogbench.task.task import load_task

Floats = NDArray[np.float64]
SIZE, SUPERSAMPLING = (1200, 560), 3
EYE, TARGET, FIELD_DEG = np.array([0.75, 8.4, 2.75]), np.array([1.5, 1.9, 0.48]), 17.8
SUN = np.array([0.25, 0.75, 1.0])
FLOOR_BODY, TABLE_BODIES, BOTTLE_BODY = 1, (2, 3), 4
WHITE, WOOD, SLATE = (0.97, 0.97, 0.98, 1), (0.85, 0.65, 0.44, 1), (0.36, 0.42, 0.50, 1)


def play(backend: Bullet) -> None:
    """Until the dog has lifted the bottle clear of the table."""
    task, agent = load_task("basic", "reference"), Reference()
    simulator = Simulator(backend, task)
    agent.reset(task)
    for period in count():
        pose, twist, _, joints, bottles, touches, _ = simulator.state
        if bottles[0][2] > 0.96 and bottles[0][0] > 0.12:
            return
        time_s = period * task.control_period_s
        simulator.step(agent.act(Observation.of(time_s, pose, twist, joints, touches.feet, bottles, touches.grips)))


def dress() -> None:
    """Paint the solid blocks that tables are as cabinets, and give the bottle a cap."""
    pb.removeBody(FLOOR_BODY)
    for body in TABLE_BODIES:
        (x, y, _), _ = pb.getBasePositionAndOrientation(body)
        pb.removeBody(body)
        parts = [((0.5, 0.5, 0.025), (x, y, 0.775), WOOD), ((0.48, 0.48, 0.375), (x, y, 0.375), SLATE)]
        for side in (-1, 1):
            parts.append(((0.225, 0.49, 0.335), (x + side * 0.235, y, 0.395), WHITE))
            parts.append(((0.007, 0.5, 0.07), (x + side * 0.05, y, 0.58), SLATE))
        for half_size, centre, colour in parts:
            pb.createMultiBody(
                0, -1, pb.createVisualShape(pb.GEOM_BOX, halfExtents=half_size, rgbaColor=colour), centre
            )
    cap = pb.createVisualShape(pb.GEOM_CYLINDER, 0.022, length=0.03, rgbaColor=SLATE, visualFramePosition=(0, 0, 0.115))
    pb.createMultiBody(0, -1, cap, *pb.getBasePositionAndOrientation(BOTTLE_BODY))


def render(eye: Floats, field_deg: float, size: tuple[int, int]) -> tuple[Floats, NDArray[np.bool_], Floats]:
    """Colours (rows, columns, 3), where they show the floor, and the matrix from a floor point to its pixel."""
    view = pb.computeViewMatrix(eye, TARGET, (0, 0, 1))
    lens = pb.computeProjectionMatrixFOV(field_deg, size[0] / size[1], 1, 100)
    light = {"lightAmbientCoeff": 0.64, "lightDiffuseCoeff": 0.46, "lightSpecularCoeff": 0.03}
    *_, rgba, _, bodies = pb.getCameraImage(*size, view, lens, SUN, renderer=pb.ER_TINY_RENDERER, **light)
    to_clip = (np.reshape(view, (4, 4)) @ np.reshape(lens, (4, 4))).T[np.ix_((0, 1, 3), (0, 1, 3))]
    to_pixel = np.array([[size[0], 0, size[0]], [0, -size[1], size[1]], [0, 0, 2]]) @ to_clip
    return np.reshape(rgba, (*size[::-1], 4))[..., :3], np.reshape(bodies, size[::-1]) < 0, to_pixel


def shadow(direction: Floats, blur: float, to_pixel: Floats, size: tuple[int, int]) -> Floats:
    """What a distant lamp cannot see of the floor, as the camera sees it. The renderer's own shadows are jagged."""
    _, lit, to_lamp = render(TARGET + 40 * direction, 9, (1400, 1400))
    mask = Image.fromarray(np.uint8(~lit) * 255).filter(ImageFilter.GaussianBlur(blur))
    warp = to_lamp @ np.linalg.inv(to_pixel)
    warped = mask.transform(size, Image.Transform.PERSPECTIVE, (warp / warp[2, 2]).flat[:8], Image.Resampling.BILINEAR)
    return np.asarray(warped) / 255


def tiles(to_pixel: Floats, size: tuple[int, int]) -> Floats:
    """Lines half a metre apart, fading with distance."""
    x, y, w = np.tensordot(np.linalg.inv(to_pixel), [*np.indices(size[::-1])[::-1], np.ones(size[::-1])], 1)
    x, y = x / w, y / w
    return (((x + 0.25) % 0.5 < 0.008) | ((y + 0.25) % 0.5 < 0.012)) * np.exp(-((x - 1.5) ** 2 + (y - 2) ** 2) / 10)


def main() -> None:
    size = (SIZE[0] * SUPERSAMPLING, SIZE[1] * SUPERSAMPLING)
    with closing(Bullet(camera=True)) as backend:
        play(backend)
        dress()
        colours, is_floor, to_pixel = render(EYE, FIELD_DEG, size)
        shade = 0.2 * shadow(SUN, 3, to_pixel, size) + 0.22 * shadow(np.array([0, 0.01, 1]), 22, to_pixel, size)
    floor = np.multiply.outer(1 - shade - 0.12 * tiles(to_pixel, size), (236, 240, 246))
    picture = Image.fromarray(np.where(is_floor[..., None], floor, colours).astype(np.uint8))
    picture.resize(SIZE, Image.Resampling.LANCZOS).save(Path(__file__).parents[1] / "docs" / "dog.png", optimize=True)


if __name__ == "__main__":
    main()
