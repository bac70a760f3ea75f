"""Simulated scans and camera frames as messages."""

from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, LaserScan

from dogbench.agents.needs import SENSORS
from dogbench.episode.observation import Observation
from dogbench.episode.readings import Frame, Scan
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, class_of, to_stamp
from dogbench.task.profile import VIEWS
from dogbench.task.robot import Robot

LIDAR_FRAME, CAMERA_FRAME = "lidar", "camera_optical"
OURS = {sensor: topic for sensor, (topic, _) in VIEWS.items() if sensor != "points"}


def _image(pixels: Any, encoding: str) -> Any:
    message = Image(height=len(pixels), width=pixels.shape[1], encoding=encoding, step=pixels[0].nbytes)
    message.data = array("B", pixels.tobytes())
    return message


class SightOutputs:
    def __init__(self, node: BenchNode, robot: Robot, topics: Mapping[str, str], in_millimetres: bool = False) -> None:
        self._robot, self._in_millimetres = robot, in_millimetres
        self._publishers = {
            sensor: node.create_publisher(class_of(VIEWS[sensor][1]), topic, qos.VIEW)
            for sensor, topic in topics.items()
        }
        self._scan: Scan | None = None
        self._frame: Frame | None = None
        self.stamps_ns = dict.fromkeys(SENSORS, 0)

    def wanted(self) -> set[str]:
        """The sensors that someone has subscribed to."""
        heard = {sensor for sensor, publisher in self._publishers.items() if publisher.get_subscription_count()}
        return {
            sensor for sensor in SENSORS if sensor in heard and {f"{sensor}_info"} & self._publishers.keys() <= heard
        }

    def asked_for(self) -> set[str]:
        return {s for s in SENSORS if s in self._publishers and self._publishers[s].get_subscription_count()}

    def _publish(self, sensor: str, message: Any, t_ns: int) -> None:
        message.header.stamp, message.header.frame_id = (
            to_stamp(t_ns),
            LIDAR_FRAME if sensor == "scan" else CAMERA_FRAME,
        )
        if sensor in self._publishers:
            self._publishers[sensor].publish(message)

    def show(self, observation: Observation, t_ns: int) -> None:
        """Whatever is new in it."""
        scan, frame, lidar = observation.scan, observation.frame, self._robot.lidar
        if scan is not self._scan:
            self._scan, self.stamps_ns["scan"] = scan, t_ns if scan else 0
            if scan:
                message = LaserScan(
                    angle_min=scan.first_rad, angle_increment=scan.step_rad, scan_time=1 / lidar.rate_hz
                )
                message.angle_max, (message.range_min, message.range_max) = float(scan.angles_rad[-1]), lidar.range_m
                message.ranges = array("f", scan.ranges_m.tobytes())
                self._publish("scan", message, t_ns)
        if frame is not self._frame:
            self._frame = frame
            for sensor, pixels in (("color", frame and frame.color), ("depth", frame and frame.depth_m)):
                self.stamps_ns[sensor] = 0 if pixels is None else t_ns
                if frame and pixels is not None:
                    self._show_image(sensor, pixels, frame.intrinsics, t_ns)

    def _show_image(self, sensor: str, pixels: Any, intrinsics: tuple[float, ...], t_ns: int) -> None:
        fx, fy, cx, cy = intrinsics
        info = CameraInfo(height=len(pixels), width=pixels.shape[1], distortion_model="plumb_bob", d=[0.0] * 5)
        info.k, info.r = [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0], np.eye(3).ravel().tolist()
        info.p = [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0]
        encoding = "rgb8" if sensor == "color" else "16UC1" if self._in_millimetres else "32FC1"
        if encoding == "16UC1":
            pixels = np.nan_to_num(1000 * pixels).round().clip(0, 65535).astype("<u2")
        self._publish(f"{sensor}_info", info, t_ns)
        self._publish(sensor, _image(pixels, encoding), t_ns)
