"""An agent's observation, from its view and the standard messages of a lidar and a camera."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dogbench.agents.needs import SENSORS
from dogbench.episode.observation import Observation
from dogbench.episode.readings import Frame, Scan
from dogbench.errors import HarnessError
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, class_of, from_stamp
from dogbench.ros.sight_outputs import OURS
from dogbench.task.profile import VIEWS
from dogbench.task.robot import Robot
from dogbench.task.sensor_poses import camera_pose, lidar_pose

_KEPT, _POSES_KEPT = 4, 100
_TOGETHER_NS = 50_000_000
# The type of a pixel's parts, how many it has, and which to take.
_ENCODINGS: dict[str, tuple[str, int, Any]] = {
    "rgb8": ("u1", 3, slice(3)),
    "rgba8": ("u1", 4, slice(3)),
    "bgr8": ("u1", 3, slice(2, None, -1)),
    "bgra8": ("u1", 4, slice(2, None, -1)),
    "mono8": ("u1", 1, [0, 0, 0]),
    "32FC1": ("f4", 1, 0),
    "16UC1": ("u2", 1, 0),
}


def _pixels(image: Any) -> Any:
    """RGB bytes, or metres with NaN for no depth."""
    if image.encoding not in _ENCODINGS:
        raise HarnessError(f"a camera's images are {image.encoding}; they must be one of {', '.join(_ENCODINGS)}")
    code, parts, taken = _ENCODINGS[image.encoding]
    rows = np.frombuffer(image.data, (">" if image.is_bigendian else "<") + code).reshape(image.height, -1)
    pixels = rows[:, : image.width * parts].reshape(image.height, image.width, parts)[:, :, taken]
    if code == "u1":
        return pixels.copy()
    metres = pixels.astype(np.float32) * np.float32(0.001 if code == "u2" else 1)
    return np.where((metres > 0) & (metres < np.inf), metres, np.float32(np.nan))


class SightInputs:
    """In lockstep a view gets exactly the scan and frame that it names, and otherwise the newest."""

    def __init__(
        self, node: BenchNode, inputs: Collection[str], in_lockstep: bool, on_news: Callable[[], None]
    ) -> None:
        self._sensors, self._in_lockstep, self._on_news = [s for s in SENSORS if s in inputs], in_lockstep, on_news
        names = [name for sensor in self._sensors for name in (sensor, f"{sensor}_info") if name in OURS]
        self.topics = [OURS[name] for name in names]
        self._heard: dict[str, deque[tuple[int, Any]]] = {name: deque(maxlen=_KEPT) for name in names}
        for name in names:
            node.create_subscription(class_of(VIEWS[name][1]), OURS[name], partial(self._hear, name), qos.VIEW)
        self._seen: deque[tuple[int, Observation]] = deque(maxlen=_POSES_KEPT)
        self._made: dict[str, tuple[object, Any]] = {}

    def _hear(self, name: str, message: Any) -> None:
        self._heard[name].append((from_stamp(message.header.stamp), message))
        self._on_news()

    def restart(self) -> None:
        self._seen.clear()
        self._made.clear()

    def _chosen(self, view: Any) -> dict[str, tuple[int, Any]] | None:
        chosen = {}
        for sensor in self._sensors:
            age_s = view.ages_s[SENSORS.index(sensor)] if self._in_lockstep else -1.0
            wanted_ns = 0 if age_s < 0 else from_stamp(view.header.stamp) - round(age_s * 1e9)
            has_info = self._heard.get(f"{sensor}_info", True)
            fits = [heard for heard in self._heard[sensor] if heard[0] == wanted_ns or not self._in_lockstep]
            if fits and has_info and fits[-1][0] >= (0 if self._in_lockstep else self._seen[0][0]):
                chosen[sensor] = fits[-1]
            elif self._in_lockstep and wanted_ns:
                return None
        return chosen

    def _then(self, t_ns: int) -> Observation:
        index = bisect_right(self._seen, t_ns + _TOGETHER_NS // 5, key=lambda seen: seen[0])
        return self._seen[max(0, index - 1)][1]

    def _once(self, name: str, key: object, make: Callable[[], Any]) -> Any:
        if name not in self._made or self._made[name][0] != key:
            self._made[name] = (key, make())
        return self._made[name][1]

    def _scan(self, robot: Robot, t_ns: int, message: Any) -> Scan:
        then, ranges = self._then(t_ns), np.array(message.ranges, np.float32)
        if not self._in_lockstep:  # drivers differ in how they say that a beam hit nothing
            ranges[~((ranges >= max(message.range_min, 1e-3)) & (ranges <= message.range_max))] = np.inf
        pose = lidar_pose(robot, then.values[1:8].tolist())
        return Scan(then.time_s, pose, ranges, message.angle_min, message.angle_increment)

    def _frame(self, robot: Robot, images: dict[str, tuple[int, Any]]) -> Frame:
        """Colour goes with depth only if they are aligned, and of one moment."""
        lead = "depth" if "depth" in images else "color"
        (t_ns, image), (fx, _, cx, _, fy, cy, *_) = images[lead], self._heard[f"{lead}_info"][-1][1].k.tolist()
        alike = [
            m
            for at_ns, m in self._heard.get("color", ())
            if abs(at_ns - t_ns) <= _TOGETHER_NS * (not self._in_lockstep)
        ]
        color = next((_pixels(m) for m in alike[-1:] if (m.width, m.height) == (image.width, image.height)), None)
        then, depth = self._then(t_ns), _pixels(image) if lead == "depth" else None
        pose = camera_pose(robot, then.values[1:8].tolist(), then.arm_rad.tolist())
        return Frame(then.time_s, pose, color, depth, (fx, fy, cx, cy))

    def observation(self, view: Any, robot: Robot) -> Observation | None:
        """``None`` while a message that belongs to it is still on its way."""
        bare = Observation(
            np.array(view.values), np.array(view.people).reshape(-1, 4), np.array(view.imu) if view.imu else None
        )
        if not self._sensors:
            return bare
        t_ns = from_stamp(view.header.stamp)
        if not self._seen or self._seen[-1][0] != t_ns:
            self._seen.append((t_ns, Observation(bare.values.copy())))
        if (chosen := self._chosen(view)) is None:
            return None
        beams, stamps = chosen.pop("scan", None), [at_ns for at_ns, _ in chosen.values()]
        scan = beams and self._once("scan", beams[0], lambda: self._scan(robot, *beams))
        frame = self._once("frame", stamps, lambda: self._frame(robot, chosen)) if chosen else None
        return replace(bare, scan=scan, frame=frame)
