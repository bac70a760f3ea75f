"""The driver's side of the standard topics: a rig's state, the commands' record, the events and the agent's view."""

import math
from collections.abc import Sequence

from std_msgs.msg import String
from water_delivery.msg import AgentView

from dogbench.bags.definitions import type_of
from dogbench.bags.events import encode_event
from dogbench.bags.packer import Packer, stamp_bytes
from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.episode.setup import Setup
from dogbench.rig.gate import Limiter
from dogbench.rig.intake import Intake
from dogbench.rig.trial import Trial
from dogbench.ros import qos
from dogbench.ros.feeds import Feeds
from dogbench.ros.node import BenchNode, message_class
from dogbench.ros.views import Views
from dogbench.runner.sensors import COMMAND_FIELDS
from dogbench.task.briefing import briefing
from dogbench.task.robot import ARM_JOINTS
from dogbench.task.task import ONBOARD, STATE


def _command(twist: Sequence[float], arm_rad: Sequence[float] | None, gripper_m: float | None) -> list[Sequence[float]]:
    return [twist, arm_rad or [math.nan] * len(ARM_JOINTS), [math.nan if gripper_m is None else gripper_m]]


class Relay:
    def __init__(self, node: BenchNode, setup: Setup) -> None:
        assert setup.rig
        self.intake = Intake(setup.rig, setup.robot, setup.bottles)
        self.feeds = Feeds(node, self.intake)
        self.latest_ns = 0
        self._outputs = {
            role: node.create_publisher(message_class(role), topic, qos.RECORDED)
            for role, topic in setup.profile.bindings(setup.bottles).items()
        }
        self._recorded = list(self._outputs)
        if setup.profile.topics["base"] != "odom":
            self._outputs["odometry"] = node.create_publisher(message_class("base"), "odom", qos.STATUS)
        self._setups = node.create_publisher(String, "episode/setup", qos.LATCHED)
        self._maps = node.create_publisher(String, "episode/map", qos.LATCHED)
        self._is_onboard = setup.track == ONBOARD
        self._views = node.create_publisher(AgentView, "agent/view", qos.NEWEST)
        self._pack_view = Views()
        self._commands = Packer(type_of("commands"), {}, COMMAND_FIELDS)
        # After the trial is closed too, since a straggler must not follow its count.
        self._trial: Trial | None = None

    def all_listen(self, has_agent: bool) -> bool:
        """A subscriber that this side has not yet discovered would miss the first messages."""
        wanted = {role: 1 + (role != "commands") + (role == "events" and has_agent) for role in self._recorded}
        sees = not has_agent or self._views.get_subscription_count()
        return sees and all(self._outputs[role].get_subscription_count() >= count for role, count in wanted.items())

    def begin(self, trial: Trial) -> None:
        self._trial = trial
        self._setups.publish(String(data=trial.setup.model_dump_json(exclude_none=True)))
        assert trial.setup.scene and trial.setup.robot
        told = briefing(trial.setup.scene, trial.setup.robot, trial.setup.track or STATE, trial.setup.seed or 0)
        self._maps.publish(String(data=told.scene.model_dump_json(exclude_none=True)))
        self.announce()

    def announce(self) -> None:
        while self._trial and self._trial.outbox:
            self._outputs["events"].publish(encode_event(self._trial.outbox.pop(0)))

    def _publish(self, role: str, t_ns: int, data: bytes) -> None:
        if role == "odometry" or not self._trial or self._trial.admits(role, t_ns):
            self._outputs[role].publish(data)
            self.latest_ns = max(self.latest_ns, t_ns)

    def pass_on_state(self) -> None:
        spare = self._outputs.get("odometry")
        self.intake.wants_odometry = self._is_onboard or bool(spare and spare.get_subscription_count())
        for message in self.feeds.poll():
            self._publish(*message)

    def record(self, requested: Action, applied: Limiter, t_ns: int) -> None:
        fields = (
            *_command(requested.twist, requested.arm_rad, requested.gripper_m),
            *_command(applied.twist, applied.arm_rad, applied.gripper_m),
        )
        self._publish("commands", t_ns, self._commands(stamp_bytes(t_ns), *fields))

    def show_agent(self, observation: Observation, t_ns: int) -> None:
        self._views.publish(self._pack_view(observation, t_ns))
