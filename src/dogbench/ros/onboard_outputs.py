"""What the simulated robot itself senses, for the agent node and for a user's own nodes."""

from collections.abc import Collection

from std_msgs.msg import String
from water_delivery.msg import AgentView

from dogbench.agents.needs import SENSORS
from dogbench.bags.definitions import type_of
from dogbench.bags.packer import Packer, header, stamp_bytes
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, message_class
from dogbench.ros.sight_outputs import OURS, SightOutputs
from dogbench.ros.views import Views
from dogbench.runner.session import Session
from dogbench.sim.model import BASE_LINK
from dogbench.task.robot import Robot


class OnboardOutputs:
    def __init__(self, node: BenchNode, robot: Robot) -> None:
        self.sights = SightOutputs(node, robot, OURS)
        self._views = node.create_publisher(AgentView, "agent/view", qos.COMMAND)
        self._odometry = node.create_publisher(message_class("base"), "odom", qos.COMMAND)
        self._scenes = node.create_publisher(String, "episode/map", qos.LATCHED)
        self._pack_view = Views()
        template = {"header": header(0, "odom"), "child_frame_id": BASE_LINK}
        self._pack = Packer(type_of("base"), template, ("pose.pose", "twist.twist"))

    def reach_the_agent(self, inputs: Collection[str]) -> bool:
        return bool(self._views.get_subscription_count()) and set(SENSORS).intersection(inputs) <= self.sights.wanted()

    def begin(self, session: Session) -> None:
        self._scenes.publish(String(data=session.briefing.scene.model_dump_json(exclude_none=True)))

    def show(self, session: Session) -> None:
        observation, now_ns = session.observation, session.now_ns
        self.sights.show(observation, now_ns)
        if self._odometry.get_subscription_count():
            values = observation.values.tolist()
            self._odometry.publish(self._pack(stamp_bytes(now_ns), values[1:8], values[8:14]))
        if session.needs_action and self._views.get_subscription_count():
            self._views.publish(self._pack_view(observation, now_ns, self.sights.stamps_ns))
