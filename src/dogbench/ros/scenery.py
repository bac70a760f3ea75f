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
from dogbench.sim.model import BASE_LINK, COLOURS, links, urdf
from dogbench.task.frames import SCENE_FRAME, quat_of_yaw
from dogbench.task.objects import SceneObject
from dogbench.task.profile import bottle_roles
from dogbench.task.robot import Robot
from dogbench.task.scene import Scene

_ODOM = "odom"
_UNTURNED = (0.0, 0.0, 0.0, 1.0)


def _transform(parent: str, child: str) -> Any:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    return message


def _place(position: Any, rotation: Any, pose: Sequence[float]) -> None:
    position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w = map(float, pose)


def _marker(number: int, thing: SceneObject, frame: str) -> Any:
    marker = Marker(ns="scene", id=number, type=Marker.CYLINDER if thing.radius else Marker.CUBE, frame_locked=True)
    marker.header.frame_id = frame
    marker.scale.x, marker.scale.y, marker.scale.z = thing.size_m
    marker.color.r, marker.color.g, marker.color.b, marker.color.a = COLOURS[thing.type]
    if frame == SCENE_FRAME:
        centre = (*thing.position[:2], (thing.bottom_m + thing.top_m) / 2)
        _place(marker.pose.position, marker.pose.orientation, (*centre, *quat_of_yaw(thing.yaw)))
    return marker


class Scenery:
    def __init__(self, node: BenchNode, scene: Scene, robot: Robot) -> None:
        self._links = links(robot)
        bottles = bottle_roles(len(scene.deliveries))
        frames = [(_ODOM, BASE_LINK), *((SCENE_FRAME, bottle) for bottle in bottles)]
        frames += [(link.parent, link.name) for link in self._links]
        self._message = TFMessage(transforms=[_transform(*pair) for pair in frames])
        self._tf = node.create_publisher(TFMessage, "tf", qos.COMMAND)

        things = [
            *zip(scene.bottles, bottles, strict=True),
            *((solid, SCENE_FRAME) for solid in scene.obstacles.values()),
        ]
        latched = {
            "robot_description": String(data=urdf(robot)),
            "tf_static": TFMessage(transforms=[_transform(SCENE_FRAME, _ODOM)]),
            "scene/markers": MarkerArray(markers=[_marker(number, *thing) for number, thing in enumerate(things)]),
        }
        for topic, message in latched.items():
            node.create_publisher(type(message), topic, qos.LATCHED).publish(message)

    def show(
        self, t_ns: int, base: Sequence[float], joints: Sequence[float], bottles: Sequence[Sequence[float]]
    ) -> None:
        if not self._tf.get_subscription_count():
            return
        poses, stamp = [base, *bottles], to_stamp(t_ns)
        for link, position in zip(self._links, joints, strict=True):
            if link.slides:
                poses.append(
                    (*(at + position * way for at, way in zip(link.origin_m, link.axis, strict=True)), *_UNTURNED)
                )
            else:
                poses.append(
                    (*link.origin_m, *(way * math.sin(position / 2) for way in link.axis), math.cos(position / 2))
                )
        for message, pose in zip(self._message.transforms, poses, strict=True):
            message.header.stamp = stamp
            _place(message.transform.translation, message.transform.rotation, pose)
        self._tf.publish(self._message)
