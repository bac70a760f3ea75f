"""The RGB-D camera."""

import math

import numpy as np

from dogbench.episode.observation import Observation
from dogbench.episode.readings import Frame
from dogbench.sim.backend import State
from dogbench.sim.onboard.noise import Noise
from dogbench.sim.onboard.shutter import Shutter
from dogbench.sim.optics.bodies import Array
from dogbench.sim.optics.exposure import Exposure, as_image, expose
from dogbench.sim.optics.lens import Lens
from dogbench.sim.optics.paint import Paint
from dogbench.sim.optics.world import World
from dogbench.task.conditions import Conditions
from dogbench.task.draws import stream
from dogbench.task.frames import product
from dogbench.task.robot import ARM
from dogbench.task.sensor_poses import axes_of, camera_pose, intrinsics
from dogbench.task.task import Task

_COLOUR = 2 / 255
_DEPTH_M, _DEPTH_AT_1_M = 0.001, 0.002  # the second grows with the square of the distance, as in stereo


class Imager:
    def __init__(self, task: Task, conditions: Conditions, seed: int, color: bool, depth: bool) -> None:
        self._robot, self._camera, self._conditions, self._seed = task.robot, task.robot.camera, conditions, seed
        self._world, self._intrinsics = World(task), intrinsics(self._camera)
        self._lens = Lens(self._camera.width, self._camera.height, self._intrinsics)
        self._paint, self._has_depth = Paint(self._world.bodies, conditions, seed) if color else None, depth
        self._shutter = Shutter(seed, "frames", self._camera.rate_hz, conditions.dropped_frames)
        self._jitter = Noise(seed, camera_jitter=[conditions.camera_jitter_rad] * 3)
        self._latest: Frame | None = None

    def read(self, state: State, seen: Observation) -> Frame | None:
        if self._shutter.opens(seen.time_s):
            exposure, base_pose = self._expose(state), seen.base_position_m.tolist() + seen.base_quat_xyzw.tolist()
            self._latest = Frame(
                seen.time_s,
                camera_pose(self._robot, base_pose, seen.arm_rad.tolist()),
                None if exposure.colours is None else self._color(exposure.colours),
                self._depth_m(exposure) if self._has_depth else None,
                self._intrinsics,
            )
        return self._latest

    def _expose(self, state: State) -> Exposure:
        pose = camera_pose(self._robot, state.base_pose, state.joints[0][ARM])
        turn = [*(self._jitter.row(self._shutter.number) / 2).tolist(), 1.0]
        axes = np.array(axes_of(product(pose[3:], [part / math.hypot(*turn) for part in turn])))
        bodies, material = self._world.at(state), self._conditions.bottle_material
        return expose(self._lens, bodies, np.array(pose[:3]), axes, material, self._paint)

    def _draws(self, name: str) -> np.random.Generator:
        return stream(self._seed, name, self._shutter.number)

    def _color(self, colours: Array) -> Array:
        grain = self._draws("noise of color").standard_normal(colours.shape, np.float32)
        return as_image(colours + self._conditions.sensor_noise * _COLOUR * grain, self._camera.width)

    def _depth_m(self, exposure: Exposure) -> Array:
        nearest_m, farthest_m = self._camera.range_m
        depth_m = np.where((exposure.depth_m >= nearest_m) & (exposure.depth_m <= farthest_m), exposure.depth_m, np.nan)
        grain = self._draws("noise of depth").standard_normal(len(depth_m), np.float32)
        depth_m += self._conditions.sensor_noise * (_DEPTH_M + _DEPTH_AT_1_M * depth_m * depth_m) * grain
        if len(doubtful := exposure.doubtful):
            luck = self._draws("holes in depth").random(len(depth_m), np.float32)
            depth_m[doubtful[luck[doubtful] < exposure.holes]] = np.nan
        return depth_m.reshape(-1, self._camera.width)
