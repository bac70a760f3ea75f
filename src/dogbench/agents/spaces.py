"""Observations as arrays and arrays as actions, the same in Gymnasium and in an agent that was trained there."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.errors import InputError
from dogbench.task.files import choices
from dogbench.task.robot import ARM, JOINTS
from dogbench.task.task import STATE, Task

LEVELS = VELOCITY, JOINT = ("velocity", "joint")
PEOPLE = 8
LARGEST = 1e4
Arrays = NDArray[np.float32] | dict[str, NDArray[Any]]


class Codec:
    """For one episode. docs/gymnasium.md lists the layouts. Whatever is not sensed is zero."""

    def __init__(self, task: Task, level: str, inputs: Collection[str]) -> None:
        if level not in LEVELS:
            raise InputError(f"level: unknown {level!r}; {choices(level, list(LEVELS))}")
        robot, scene = task.robot, task.scene
        self._level, self._inputs, self._robot, self._is_state = level, inputs, robot, task.track == STATE
        ends = [(limits.lower, limits.upper) for limits in robot.joint_limits]
        if level == VELOCITY:
            ends = [*((-most, most) for most in robot.gait.max_twist), *ends[ARM], (0.0, robot.gripper.max_opening_m)]
        self._middles, self._halves = [(a + b) / 2 for a, b in ends], [(b - a) / 2 for a, b in ends]
        sources = (scene.objects[str(scene.source_of(delivery.bottle))] for delivery in scene.deliveries)
        tables = (table for pair in zip(sources, scene.destinations, strict=True) for table in pair)
        goals = [part for t in tables for part in (*t.position[:2], t.top_m, t.yaw, *t.size_m[:2])]
        self._goals = np.array([*goals, *scene.robot_start_pose.position[:2]])
        self._sights: dict[str, tuple[object, NDArray[Any]]] = {}

    @property
    def action_size(self) -> int:
        return len(self._middles)

    def action(self, array: Any) -> Action:
        """From -1 to 1 for each range. ``ValueError`` unless it has the right size and is finite."""
        shares = np.asarray(array, np.float64).ravel().tolist()
        if len(shares) != self.action_size or not abs(sum(shares)) < np.inf:
            raise ValueError(f"an action must be {self.action_size} finite numbers, got {array!r}")
        values = [middle + half * share for middle, half, share in zip(self._middles, self._halves, shares)]  # noqa: B905
        if self._level == JOINT:
            return Action(joint_positions=dict(zip(JOINTS, values, strict=True)))
        return Action(values[:3], values[3:9], values[9])

    def array(self, action: Action) -> NDArray[np.float32]:
        """The reverse, for demonstrations. The action must give every target."""
        positions, rest = action.joint_positions, (action.arm_rad or (), action.gripper_m)
        values = [positions[name] for name in JOINTS] if positions else [*action.twist, *rest[0], rest[1]]
        return np.asarray((np.array(values, np.float64) - self._middles) / self._halves, np.float32).clip(-1, 1)

    def _sight(self, name: str, pixels: NDArray[Any] | None, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        if name not in self._sights or self._sights[name][0] is not pixels:
            known = np.zeros(shape, dtype) if pixels is None else np.nan_to_num(pixels, posinf=0).clip(0, None)
            self._sights[name] = (pixels, known)
        return self._sights[name][1].copy()

    def observation(self, seen: Observation) -> Arrays:
        count = len(seen.values) + len(self._goals)
        state = np.zeros(count + (4 * PEOPLE if self._is_state else 10), np.float32)
        state[: len(seen.values)], state[len(seen.values) : count] = seen.values, self._goals
        if len(seen.people):
            nearest = np.argsort(np.hypot(*(seen.people[:, :2] - seen.values[1:3]).T))[:PEOPLE]
            state[count : count + 4 * len(nearest)] = seen.people[nearest].ravel()
        elif not self._is_state and seen.imu is not None:
            state[count:] = seen.imu
        if not state @ state < LARGEST**2:
            np.nan_to_num(state, copy=False).clip(-LARGEST, LARGEST, out=state)
        camera, frame, arrays = self._robot.camera, seen.frame, {}
        size = (camera.height, camera.width)
        if "scan" in self._inputs:
            ranges_m = seen.scan.ranges_m if seen.scan else None
            arrays["scan"] = self._sight("scan", ranges_m, (self._robot.lidar.beams,), np.float32)
        if "color" in self._inputs:
            arrays["color"] = self._sight("color", frame.color if frame else None, (*size, 3), np.uint8)
        if "depth" in self._inputs:
            arrays["depth"] = self._sight("depth", frame.depth_m if frame else None, size, np.float32)
        return state if self._is_state and not arrays else {"state": state, **arrays}
