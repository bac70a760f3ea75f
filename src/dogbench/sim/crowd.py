"""People who walk a path and back, and never walk into the robot. Points are x + iy in the scene."""

import bisect
import cmath
import math
from itertools import accumulate, pairwise

from dogbench.sim.backend import State
from dogbench.task.frames import yaw_of
from dogbench.task.objects import SceneObject
from dogbench.task.robot import ARM, Robot
from dogbench.task.task import CONTROL_PERIOD_S

_ROOM_M = 0.35
_WAIT_S = 1.5

# A segment's two ends, and the radius round it.
Capsule = tuple[complex, complex, float]


def _gap_m(point: complex, capsule: Capsule) -> float:
    start, end, radius_m = capsule
    share = min(1.0, max(0.0, ((point - start) / (end - start)).real))
    return abs(point - start - share * (end - start)) - radius_m


class _Walker:
    def __init__(self, person: SceneObject) -> None:
        self.radius_m, self._speed_m_s = person.size_m[0] / 2, person.walking_m_s
        self._points = [complex(*point[:2]) for point in (person.position, *(person.path or ()))]
        self._marks_m = [0.0, *accumulate(abs(b - a) for a, b in pairwise(self._points))]
        self._along_m, self._way, self._waited_s = 0.0, 1, 0.0
        self.point, self.velocity = self._points[0], 0j

    def _at(self, along_m: float) -> complex:
        index = bisect.bisect_right(self._marks_m, along_m)
        if index == len(self._marks_m):
            return self._points[-1]
        (start, end), (from_m, to_m) = self._points[index - 1 : index + 1], self._marks_m[index - 1 : index + 1]
        return start + (end - start) * (along_m - from_m) / (to_m - from_m)

    def advance(self, robot: list[Capsule]) -> None:
        along_m = min(self._marks_m[-1], max(0.0, self._along_m + self._way * self._speed_m_s * CONTROL_PERIOD_S))
        point, room_m = self._at(along_m), self.radius_m + _ROOM_M
        if any(_gap_m(point, part) < min(room_m, _gap_m(self.point, part)) for part in robot):
            self.velocity, self._waited_s = 0j, self._waited_s + CONTROL_PERIOD_S
            if self._waited_s >= _WAIT_S:
                self._way, self._waited_s = -self._way, 0.0
            return
        self.point, self.velocity = point, (point - self.point) / CONTROL_PERIOD_S
        self._along_m, self._waited_s = along_m, 0.0
        if along_m in (0.0, self._marks_m[-1]):
            self._way = -1 if along_m else 1


class Crowd:
    def __init__(self, people: list[SceneObject], robot: Robot) -> None:
        self._walkers, self._robot = [_Walker(person) for person in people], robot

    @property
    def people(self) -> list[tuple[float, float, float, float]]:
        return [(w.point.real, w.point.imag, w.velocity.real, w.velocity.imag) for w in self._walkers]

    def advance(self, state: State) -> None:
        """By one control period."""
        here, robot = complex(*state.base_pose[:2]), self._robot
        near_m = robot.full_reach_m + robot.footprint.rear_m + _ROOM_M
        near = [abs(walker.point - here) < near_m + walker.radius_m for walker in self._walkers]
        parts = self._outline(state) if any(near) else []
        for walker, is_near in zip(self._walkers, near, strict=True):
            walker.advance(parts if is_near else [])

    def _outline(self, state: State) -> list[Capsule]:
        """The body, and the arm with whatever it holds, from above."""
        here, heading = complex(*state.base_pose[:2]), cmath.rect(1, yaw_of(state.base_pose[3:]))
        arm, footprint, jaws_m = self._robot.arm, self._robot.footprint, self._robot.gripper.max_opening_m
        yaw, shoulder, elbow = state.joints[0][ARM.start : ARM.start + 3]
        elbow_m = arm.upper_arm_m * math.cos(shoulder)
        wrist_m = elbow_m + arm.forearm_m * math.cos(shoulder + elbow)
        mount, out = here + complex(*arm.shoulder_position_m[:2]) * heading, heading * cmath.rect(1, yaw)
        ends_m = (0.0, elbow_m, wrist_m - arm.hand_m, wrist_m + arm.hand_m)
        inset_m = footprint.half_width_m / 2
        rear, front = here - (footprint.rear_m - inset_m) * heading, here + (footprint.front_m - inset_m) * heading
        return [(rear, front, footprint.half_width_m), (mount + min(ends_m) * out, mount + max(ends_m) * out, jaws_m)]
