"""What RViz shows: the robot's description, its links in tf, and the scene as markers."""

import math
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from dogbench.ros import qos
from dogbench.ros.node import BenchNode, to_stamp
from dogbench.ros.sight_outputs import CAMERA_FRAME, LIDAR_FRAME
from dogbench.sim.model import BASE_LINK, COLOURS, links, urdf
from dogbench.task.frames import SCENE_FRAME, quat_of_yaw
from dogbench.task.objects import SceneObject
from dogbench.task.profile import bottle_roles
from dogbench.task.robot import ARM_JOINTS, Robot
from dogbench.task.scene import Scene
from dogbench.task.sensor_poses import camera_pose
from dogbench.task.terrain import Block, Terrain

Poses = Sequence[Sequence[float]]
_ODOM = "odom"
_UNTURNED = (0.0, 0.0, 0.0, 1.0)


def _transform(parent: str, child: str) -> Any:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    return message


def _place(position: Any, rotation: Any, pose: Sequence[float]) -> None:
    position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w = map(float, pose)


def _marker(thing: SceneObject, frame: str, block: Block | None = None) -> Any:
    marker = Marker(ns="scene", type=Marker.CYLINDER if thing.radius else Marker.CUBE, frame_locked=True)
    marker.header.frame_id = frame
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, block.size_m if block else thing.size_m)
    colour = (*thing.colour, 1.0) if thing.colour else COLOURS.get(thing.type, COLOURS["floor"])
    marker.color.r, marker.color.g, marker.color.b, marker.color.a = colour
    if frame == SCENE_FRAME:
        centre = (*thing.position[:2], (thing.bottom_m + thing.top_m) / 2)
        pose = (*block.centre_m, *block.quat_xyzw) if block else (*centre, *quat_of_yaw(thing.yaw))
        _place(marker.pose.position, marker.pose.orientation, pose)
    return marker


def _mounts(robot: Robot) -> list[Any]:
    """With every angle zero, the hand's axes are the base's."""
    camera = robot.camera
    optical = camera_pose(robot, (0.0, 0.0, 0.0, *_UNTURNED), [0.0] * len(ARM_JOINTS))[3:]
    mounts = [
        _transform(BASE_LINK, LIDAR_FRAME),
        _transform("hand" if camera.link == "hand" else BASE_LINK, CAMERA_FRAME),
    ]
    for mount, pose in zip(
        mounts, [(*robot.lidar.position_m, *_UNTURNED), (*camera.position_m, *optical)], strict=True
    ):
        _place(mount.transform.translation, mount.transform.rotation, pose)
    return mounts


class Scenery:
    """On the onboard track nothing ties ``odom`` to ``map``, and tf has neither bottles nor people."""

    def __init__(self, node: BenchNode, robot: Robot, is_onboard: bool = False) -> None:
        self._links, self._is_onboard = links(robot), is_onboard
        self._message, self._heights_m = TFMessage(), list[float]()
        self._tf = node.create_publisher(TFMessage, "tf", qos.COMMAND)
        self._markers = node.create_publisher(MarkerArray, "scene/markers", qos.LATCHED)
        fixed = TFMessage(transforms=[*[_transform(SCENE_FRAME, _ODOM)] * (not is_onboard), *_mounts(robot)])
        for topic, message in {"robot_description": String(data=urdf(robot)), "tf_static": fixed}.items():
            node.create_publisher(type(message), topic, qos.LATCHED).publish(message)

    def furnish(self, scene: Scene) -> None:
        walkers = {f"person_{number}": walker for number, walker in enumerate(scene.walkers, 1)}
        moving = (
            {}
            if self._is_onboard
            else dict(zip(bottle_roles(len(scene.bottles)), scene.bottles, strict=True)) | walkers
        )
        frames = [(_ODOM, BASE_LINK), *((link.parent, link.name) for link in self._links)]
        frames += [(SCENE_FRAME, frame) for frame in moving]
        self._message = TFMessage(transforms=[_transform(*pair) for pair in frames])
        self._heights_m = [(walker.bottom_m + walker.top_m) / 2 for walker in scene.walkers]
        markers = [_marker(thing, frame) for frame, thing in moving.items()]
        markers += [_marker(solid, SCENE_FRAME) for solid in scene.obstacles.values()]
        markers += [_marker(ground, SCENE_FRAME, block) for ground, block in Terrain(scene).blocks()]
        markers.insert(0, Marker(action=Marker.DELETEALL))
        markers[0].header.frame_id = SCENE_FRAME
        for number, marker in enumerate(markers):
            marker.id = number
        self._markers.publish(MarkerArray(markers=markers))

    def show(self, t_ns: int, base: Any, joints: Sequence[float], bottles: Poses, people: Poses = ()) -> None:
        if not (self._message.transforms and self._tf.get_subscription_count()):
            return
        poses, stamp = [base], to_stamp(t_ns)
        for link, position in zip(self._links, joints, strict=True):
            if link.slides:
                poses.append(
                    (*(at + position * way for at, way in zip(link.origin_m, link.axis, strict=True)), *_UNTURNED)
                )
            else:
                poses.append(
                    (*link.origin_m, *(way * math.sin(position / 2) for way in link.axis), math.cos(position / 2))
                )
        poses += [*bottles, *((x, y, z, *_UNTURNED) for (x, y, *_), z in zip(people, self._heights_m, strict=False))]
        for message, pose in zip(self._message.transforms, poses, strict=False):
            message.header.stamp = stamp
            _place(message.transform.translation, message.transform.rotation, pose)
        self._tf.publish(self._message)
