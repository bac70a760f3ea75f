"""Commanding a real arm and its gripper."""

from collections.abc import Sequence
from time import monotonic
from typing import Any

from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from dogbench.rig.intake import absolute
from dogbench.ros import qos
from dogbench.ros.node import BenchNode
from dogbench.task.profile import Profile
from dogbench.task.robot import ARM_JOINTS

_GRIPPING_S = 3.0
_HORIZON = Duration(nanosec=60_000_000)  # three control periods, so that one late command leaves no pause


def _trajectory(names: list[str], positions: list[float]) -> Any:
    """A stamp of zero replaces the running trajectory at once."""
    point = JointTrajectoryPoint(positions=positions, time_from_start=_HORIZON)
    return JointTrajectory(joint_names=names, points=[point])


class Arm:
    """Takes our angles and an opening in metres. It is never disabled, since it would fall."""

    def __init__(self, node: BenchNode, profile: Profile) -> None:
        assert profile.arm
        self._control, self._gripper, self._names = profile.arm, profile.gripper, profile.arm_joint_names
        self._mapping = [
            (-1.0 if name in profile.reversed_joints else 1.0, profile.joint_offsets_rad.get(name, 0.0))
            for name in ARM_JOINTS
        ]
        topic, gripper = absolute(self._control.command), self._gripper
        self._kind = JointTrajectory if self._control.kind == "trajectory" else JointState
        self._commands = node.create_publisher(self._kind, topic, qos.TO_ROBOT)
        self._enabling = self._jaws = None
        self._services: list[Any] = []
        self._is_open: bool | None = None
        self._switching: Any = None
        self._sent: tuple[list[float] | None, float] = (None, 0.0)
        if self.must_be_enabled:
            self._enabling = node.create_publisher(Bool, absolute(self._control.enable), qos.TO_ROBOT)
        elif gripper and gripper.close_service and gripper.open_service:
            names = (gripper.close_service, gripper.open_service)
            self._services = [node.create_client(Trigger, absolute(name)) for name in names]
        elif gripper and gripper.command and absolute(gripper.command) != topic:
            self._jaws = node.create_publisher(JointTrajectory, absolute(gripper.command), qos.TO_ROBOT)

    @property
    def must_be_enabled(self) -> bool:
        return self._control.kind == "piper"

    @property
    def is_heard(self) -> bool:
        publishers = (publisher for publisher in (self._commands, self._enabling, self._jaws) if publisher)
        return all(p.get_subscription_count() for p in publishers) and all(c.service_is_ready() for c in self._services)

    def enable(self) -> None:
        """This closes the gripper."""
        if self._enabling:
            self._enabling.publish(Bool(data=True))

    def send(self, arm_rad: Sequence[float], opening_m: float | None, is_hold: bool = False) -> None:
        names, gripper = list(self._names), self._gripper
        positions = [sign * (angle - offset) for angle, (sign, offset) in zip(arm_rad, self._mapping, strict=True)]
        if gripper and opening_m is not None:
            jaws = gripper.closed + min(opening_m, gripper.opening_m) / gripper.metres_per_unit
            if self._services:
                self._switch(opening_m > gripper.opening_m / 2, is_hold)
            elif self._jaws:
                self._jaws.publish(_trajectory([gripper.joint], [jaws]))
            else:
                names, positions = [*names, gripper.joint], [*positions, jaws]
        if not (is_hold or self._is_due(positions)):
            return
        self._sent = (None if is_hold else positions, monotonic())
        if self._kind is JointTrajectory:
            self._commands.publish(_trajectory(names, positions))
            return
        message = JointState(name=names, position=positions)
        if self._control.kind == "piper":  # which takes no speed, or all zeros, for full speed
            unused = [0.0] * len(arm_rad)
            message.velocity, message.effort = (
                [*unused, self._control.speed_percent],
                [*unused, self._control.grip_effort],
            )
        self._commands.publish(message)

    def _is_due(self, positions: list[float]) -> bool:
        """A slow driver gets only changes, and none while it works the gripper."""
        (sent, sent_s), rate_hz = self._sent, self._control.rate_hz
        is_busy = self._switching and not self._switching.done() and monotonic() - sent_s < _GRIPPING_S
        return not rate_hz or (positions != sent and monotonic() - sent_s >= 1 / rate_hz and not is_busy)

    def _switch(self, is_open: bool, is_hold: bool) -> None:
        """Such a gripper cannot be held half way, so a stop leaves it alone."""
        if is_hold:
            self._is_open = None
        elif is_open != self._is_open:
            self._is_open = is_open
            self._switching = self._services[is_open].call_async(Trigger.Request())
