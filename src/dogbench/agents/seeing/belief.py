"""All that the agent knows, kept up with each observation."""

import math
from dataclasses import replace

import numpy as np

from dogbench.agents.seeing.chart import Array, Chart, Sweep
from dogbench.agents.seeing.table import Table
from dogbench.agents.seeing.tabletop import Tabletop, cloud_of
from dogbench.episode.observation import Observation
from dogbench.task.task import Task

_BEYOND_TABLES_M = 15.0
_FIT_WITHIN_M, _FIT_EVERY_S = 4.0, 0.35
_LOOK_WITHIN_M = 2.2


class Belief:
    """Only the table in ``watched`` is measured."""

    def __init__(self, task: Task) -> None:
        scene, self._robot = task.scene, task.robot
        self.tops = {
            name: Tabletop(Table(found), scene.bottles)
            for name, found in scene.objects.items()
            if found.type == "table"
        }
        places = np.array([0j, *(top.table.centre for top in self.tops.values())])
        self.chart = Chart(complex(places.mean()), float(abs(places - places.mean()).max()) + _BEYOND_TABLES_M)
        self.watched: Tabletop | None = None
        self.sweep: Sweep | None = None
        self.frame_s = self._fitted_s = -math.inf
        self._rims = {top.table: top.table.rim()[0] for top in self.tops.values()}
        camera, jaws_m = task.robot.camera, task.robot.arm.hand_m + 0.3 * task.robot.gripper.max_opening_m
        # What is nearer than the finger tips is the hand itself, or what it holds.
        self._blind_m = math.dist(camera.position_m, (jaws_m + 0.01, 0, 0)) if camera.link == "hand" else 0.0

    @property
    def obstacles(self) -> Array:
        """With the sides of tables that the lidar has yet to see."""
        return np.concatenate([self.chart.points, *(table.placed(rim) for table, rim in self._rims.items())])

    def update(self, observation: Observation) -> Observation:
        """The observation, with the base's pose on the chart."""
        scan, frame, watched = observation.scan, observation.frame, self.watched
        if scan and (self.sweep is None or scan.time_s > self.sweep.time_s):
            self.sweep = self.chart.add(scan, observation.base_position_m[2] - self._robot.standing_height_m)
            if watched and scan.time_s > self._fitted_s + _FIT_EVERY_S and self._is_near(watched, _FIT_WITHIN_M):
                self._fitted_s = scan.time_s
                watched.table.fit(self.sweep)
        if frame and frame.depth_m is not None and frame.time_s > self.frame_s:
            self.frame_s = frame.time_s
            if watched and self._is_near(watched, _LOOK_WITHIN_M):
                watched.look(cloud_of(frame, self.chart.corrected(frame.pose), self._blind_m))
        seen = replace(observation, values=observation.values.copy())
        pose = self.chart.corrected((*seen.base_position_m.tolist(), *seen.base_quat_xyzw.tolist()))
        seen.base_position_m[:], seen.base_quat_xyzw[:] = pose[:3], pose[3:]
        return seen

    def _is_near(self, top: Tabletop, within_m: float) -> bool:
        return self.sweep is not None and bool(top.table.outside_m(np.array(self.sweep.origin)) < within_m)
