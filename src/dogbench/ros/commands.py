"""An action as messages on the command topics, and back."""

import math
from collections.abc import Sequence
from time import monotonic
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from water_delivery.msg import Command

from dogbench.episode.action import STILL, Action, by_joint, checked
from dogbench.errors import AgentError
from dogbench.ros import qos
from dogbench.ros.node import BenchNode
from dogbench.ros.tap import Tap
from dogbench.task.files import choices
from dogbench.task.robot import ARM_JOINTS, Robot
from dogbench.task.robot import JOINTS as JOINT_NAMES

TOPICS = VELOCITY, ARM, GRIPPER, JOINTS = ["cmd_vel", "arm/command", "gripper/command", "joint/command"]


def _types(node: BenchNode) -> dict[str, Any]:
    stamped = node.parameter("stamped_cmd_vel", False, "cmd_vel is TwistStamped instead of Twist.")
    return {VELOCITY: TwistStamped if stamped else Twist, ARM: JointState, GRIPPER: Float64, JOINTS: JointState}


def to_command(action: Action) -> Any:
    command = Command(twist=action.twist, arm_rad=action.arm_rad or [math.nan] * len(ARM_JOINTS))
    command.gripper_m = math.nan if action.gripper_m is None else action.gripper_m
    if action.is_joint_level:
        command.joint_positions, command.joint_torques = (
            by_joint(action.joint_positions),
            by_joint(action.joint_torques),
        )
    return command


def from_command(command: Any, stop: bool) -> Action:
    def named(values: Any) -> dict[str, float] | None:
        given = {name: value for name, value in zip(JOINT_NAMES, values, strict=False) if not math.isnan(value)}
        return given if len(values) else None

    arm = None if math.isnan(command.arm_rad[0]) else command.arm_rad
    gripper = None if math.isnan(command.gripper_m) else command.gripper_m
    return checked(
        Action(command.twist, arm, gripper, named(command.joint_positions), named(command.joint_torques), stop)
    )


class Outbox:
    def __init__(self, node: BenchNode) -> None:
        types = _types(node)
        self._publishers = {topic: node.create_publisher(kind, topic, qos.COMMAND) for topic, kind in types.items()}
        self._velocity, self._arm, self._gripper = types[VELOCITY](), JointState(name=ARM_JOINTS), Float64()

    @property
    def is_heard(self) -> bool:
        return all(publisher.get_subscription_count() for publisher in self._publishers.values())

    def _publish(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(message)

    def send(self, action: Action, stamp: Any) -> None:
        if action.is_joint_level:
            positions, torques = action.joint_positions or {}, action.joint_torques or {}
            message = JointState(name=[*positions, *torques])
            message.header.stamp = stamp
            message.position = [*positions.values(), *[math.nan] * len(torques)]
            message.effort = [*[math.nan] * len(positions), *torques.values()]
            self._publish(JOINTS, message)
        else:
            twist = self._velocity
            if isinstance(twist, TwistStamped):
                twist.header.stamp, twist = stamp, twist.twist
            twist.linear.x, twist.linear.y, twist.angular.z = action.twist
            self._publish(VELOCITY, self._velocity)
        if action.arm_rad is not None:
            self._arm.header.stamp, self._arm.position = stamp, action.arm_rad
            self._publish(ARM, self._arm)
        if action.gripper_m is not None:
            self._gripper.data = action.gripper_m
            self._publish(GRIPPER, self._gripper)


class Inbox:
    """Whichever of ``cmd_vel`` and ``joint/command`` came last sets the action level; the latter if both just have."""

    def __init__(self, node: BenchNode, robot: Robot, timeout_s: float) -> None:
        self._robot, self._timeout_s = robot, timeout_s
        takers = {
            VELOCITY: self._take_velocity,
            ARM: self._take_arm,
            GRIPPER: self._take_gripper,
            JOINTS: self._take_joints,
        }
        self._taps = [(Tap(node, kind, topic, qos.COMMAND), takers[topic]) for topic, kind in _types(node).items()]
        self.clear()

    def clear(self, arm_rad: Sequence[float] | None = None) -> None:
        """Forget all that has come. A joint that a command leaves out stays at ``arm_rad``, or else stowed."""
        for tap, _ in self._taps:
            tap.drain()
        self._twist, self._twist_at_s = STILL, math.inf
        self._arm = dict(zip(ARM_JOINTS, arm_rad or self._robot.arm.stowed_rad, strict=True))
        self._arm_is_new = self._joint_level = False
        self._gripper_m: float | None = None
        self._positions: dict[str, float] = {}
        self._torques: dict[str, float] = {}
        self._fault = ""

    def _take_velocity(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        self._twist, self._twist_at_s = (twist.linear.x, twist.linear.y, twist.angular.z), monotonic()
        self._joint_level = False
        self._check(VELOCITY, self._twist)

    def _take_arm(self, message: Any) -> None:
        names = message.name or ARM_JOINTS
        for name in set(names) - set(ARM_JOINTS):
            self._fault = f"{ARM} names no joint {name!r}; {choices(name, list(ARM_JOINTS))}"
        if len(names) != len(message.position):
            self._fault = f"{ARM} has {len(message.position)} positions for {len(names)} joints"
        self._arm.update(zip(names, message.position, strict=False))
        self._arm_is_new = True
        self._check(ARM, message.position)

    def _take_gripper(self, message: Any) -> None:
        self._gripper_m = message.data
        self._check(GRIPPER, [message.data])

    def _check(self, topic: str, values: Sequence[float]) -> None:
        """Each message, since a later one in the same control period would hide it."""
        if not all(map(math.isfinite, values)):
            self._fault = f"{topic} holds NaN or infinity"

    def _take_joints(self, message: Any) -> None:
        self._joint_level = True
        for index, name in enumerate(message.name):
            position, torque = (
                values[index] if index < len(values) else math.nan for values in (message.position, message.effort)
            )
            self._positions.pop(name, None)
            self._torques.pop(name, None)
            if math.isnan(position):
                self._torques[name] = torque
            else:
                self._positions[name] = position

    @property
    def is_stale(self) -> bool:
        """Whether a twist has come, and none since for too long."""
        return monotonic() - self._twist_at_s > self._timeout_s

    def take(self, stop: bool) -> Action:
        """The commands since the last call, as one checked action."""
        for tap, take in self._taps:
            for message in tap.drain():
                take(message)
        if self._fault:
            raise AgentError(self._fault)
        action = Action(
            STILL if self.is_stale or self._joint_level else self._twist,
            list(self._arm.values()) if self._arm_is_new else None,
            self._gripper_m,
            self._positions if self._joint_level else None,
            self._torques if self._joint_level else None,
            stop,
        )
        self._arm_is_new, self._gripper_m, self._positions, self._torques = False, None, {}, {}
        return checked(action)
