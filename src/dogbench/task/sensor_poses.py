"""Where the camera and the lidar are, given the base's pose and the arm's joints."""

import math
from collections.abc import Sequence

from dogbench.task.frames import Quaternion, conjugate, into_frame, product
from dogbench.task.mounts import Camera
from dogbench.task.robot import Robot

# A position and an xyzw quaternion.
Pose = tuple[float, float, float, float, float, float, float]
_LEVEL = (0.0, 0.0, 0.0, 1.0)
_OPTICAL = (-0.5, 0.5, -0.5, 0.5)  # from x ahead and z up, to z ahead and y down


def _about(axis: int, angle_rad: float) -> Quaternion:
    sin = math.sin(angle_rad / 2)
    return (sin * (axis == 0), sin * (axis == 1), sin * (axis == 2), math.cos(angle_rad / 2))


def _child(pose: Sequence[float], offset_m: Sequence[float], turn_xyzw: Sequence[float]) -> Pose:
    x, y, z = into_frame(conjugate(pose[3:]), offset_m)
    return (pose[0] + x, pose[1] + y, pose[2] + z, *product(pose[3:], turn_xyzw))


def _hand_pose(robot: Robot, base_pose: Sequence[float], arm_rad: Sequence[float]) -> Pose:
    arm, (yaw, shoulder, elbow, forearm_roll, wrist_pitch, wrist_roll) = robot.arm, arm_rad
    pose = _child(base_pose, arm.shoulder_position_m, product(_about(2, yaw), _about(1, shoulder)))
    pose = _child(pose, (arm.upper_arm_m, 0.0, 0.0), product(_about(1, elbow), _about(0, forearm_roll)))
    return _child(pose, (arm.forearm_m, 0.0, 0.0), product(_about(1, wrist_pitch), _about(0, wrist_roll)))


def camera_pose(robot: Robot, base_pose: Sequence[float], arm_rad: Sequence[float]) -> Pose:
    """Of the optical frame: x right, y down, z ahead."""
    camera = robot.camera
    link = _hand_pose(robot, base_pose, arm_rad) if camera.link == "hand" else base_pose
    return _child(link, camera.position_m, product(_about(1, camera.pitch_rad), _OPTICAL))


def lidar_pose(robot: Robot, base_pose: Sequence[float]) -> Pose:
    return _child(base_pose, robot.lidar.position_m, _LEVEL)


def intrinsics(camera: Camera) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy. The field of view is the horizontal one, and a pixel's centre has whole coordinates."""
    focal = camera.width / 2 / math.tan(camera.field_of_view_rad / 2)
    return (focal, focal, (camera.width - 1) / 2, (camera.height - 1) / 2)


def axes_of(quat_xyzw: Sequence[float]) -> list[list[float]]:
    """The rotation matrix, whose columns are the frame's axes."""
    x, y, z, w = quat_xyzw
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
