"""The ``agent`` node: runs any Python agent on the robot's topics."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from water_delivery.msg import AgentStep, AgentView

from dogbench.agents.supervised import supervised
from dogbench.bags.definitions import definitions, kind_of, type_of
from dogbench.bags.events import decode_event, setup_of
from dogbench.bags.layout import Layouts
from dogbench.bags.packer import stamp_of
from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.errors import AgentError, HarnessError
from dogbench.ros import qos
from dogbench.ros.commands import Outbox, to_command
from dogbench.ros.node import BenchNode, from_stamp, message_class, run_node, to_stamp
from dogbench.task.task import Task

# The fields that an observation takes from each kind of role.
_FIELDS = {
    "base": ("pose.pose", "twist.twist"),
    "joints": ("position", "velocity", "effort"),
    "contacts": ("foot_impulse_n_s", "grip_impulse_n_s"),
    "bottle": ("pose",),
}
_BEHIND_NS = 100_000_000


class AgentNode(BenchNode):
    def __init__(self) -> None:
        super().__init__("agent")
        name = self.parameter(
            "agent", "reference", "A shipped agent, module:Class or file.py:Class; on a rig, several."
        )
        timeout_s = self.parameter("agent_timeout_s", 10.0, "How long one action may take.")
        self._realtime = self.parameter("realtime", False, "Skip observations that a slow agent has fallen behind on.")
        bindings = self.bindings()
        # A real rig's topics share no stamps, so its driver puts the observations together.
        is_real = self.get_parameter("relayed").value
        self._agents = {
            name.strip(): supervised(name.strip(), timeout_s) for name in (name.split(",") if is_real else [name])
        }
        self._agent, self._realtime = next(iter(self._agents.values())), self._realtime or is_real
        self._topics = {role: topic for role, topic in bindings.items() if kind_of(role) in _FIELDS and not is_real}
        self._layouts = {role: Layouts(definitions(type_of(role), ""), type_of(role)) for role in self._topics}
        self._arrived: dict[int, dict[str, bytes]] = defaultdict(dict)
        self._start_ns: int | None = None
        self._acting = False

        self._outbox, self._step = Outbox(self), self.create_publisher(AgentStep, "agent/step", qos.COMMAND)
        self._inputs = [bindings["events"], *self._topics.values()]
        self.create_subscription(message_class("events"), bindings["events"], self._on_event, qos.RECORDED, raw=True)
        for role, topic in self._topics.items():
            self.create_subscription(message_class(role), topic, partial(self._on_state, role), qos.RECORDED, raw=True)
        if is_real:
            self.create_subscription(AgentView, "agent/view", self._on_view, qos.NEWEST)
        for agent in self._agents.values():
            agent.build()
        self.every(0.1, self._say_ready)

    def _say_ready(self) -> None:
        if self._start_ns is None and (self._outbox.is_heard or not self._realtime) and self.hears(self._inputs):
            self._step.publish(AgentStep())

    def _answer(self, t_ns: int, action: Action | None = None, error: str = "") -> None:
        message = AgentStep(command=to_command(action), stop=action.stop) if action else AgentStep(error=error)
        message.header.stamp = to_stamp(t_ns)
        self._acting = action is not None and not action.stop
        if not (self._acting and self._realtime):  # where only an ending is news
            self._step.publish(message)

    def _on_event(self, data: bytes) -> None:
        event = decode_event(data)
        if event.kind == "stop":
            self._start_ns, self._acting = None, False
            self._agent.build()
            self._say_ready()
        elif event.kind == "start":
            setup = setup_of(event)
            if not (setup and setup.scene and setup.robot):
                raise HarnessError("the start event names no scene or robot")
            self._start_ns, self._acting = event.t_ns, True
            self._agent = self._agents.get(setup.agent, self._agent)
            try:
                self._agent.reset(Task(setup.scene, setup.robot))
            except AgentError as error:
                self._answer(event.t_ns, error=str(error))
            self._act(max(self._arrived, default=0))

    def _on_view(self, view: Any) -> None:
        if self._acting:
            self._respond(Observation(np.array(view.values)), from_stamp(view.header.stamp))

    def _on_state(self, role: str, data: bytes) -> None:
        t_ns = stamp_of(data)
        self._arrived[t_ns][role] = data
        if len(self._arrived[t_ns]) == len(self._topics):
            for older in [stamp for stamp in self._arrived if stamp < t_ns]:
                del self._arrived[older]
            self._act(t_ns)

    def _fields(self, role: str, data: bytes) -> list[list[float]]:
        rows = np.frombuffer(data, np.uint8)[None]
        layout, _ = next(self._layouts[role].group(rows))
        if layout is None:
            raise HarnessError(f"a message on {self._topics[role]} cannot be decoded")
        return [layout.take(rows, path)[0].tolist() for path in _FIELDS[kind_of(role)]]

    def _act(self, t_ns: int) -> None:
        if (
            not self._acting
            or self._start_ns is None
            or t_ns < self._start_ns
            or len(self._arrived[t_ns]) < len(self._topics)
        ):
            return
        if self._realtime and self.get_clock().now().nanoseconds - t_ns > _BEHIND_NS:
            return
        messages = self._arrived.pop(t_ns)
        state = {role: self._fields(role, messages[role]) for role in self._topics}
        (pose, twist), joints, (feet, grips) = state.pop("base"), state.pop("joints"), state.pop("contacts")
        bottles = [fields[0] for fields in state.values()]
        self._respond(Observation.of((t_ns - self._start_ns) / 1e9, pose, twist, joints, feet, bottles, grips), t_ns)

    def _respond(self, observation: Observation, t_ns: int) -> None:
        try:
            action: Action = self._agent.act(observation)
        except AgentError as error:
            self._answer(t_ns, error=str(error))
        else:
            self._outbox.send(action, to_stamp(t_ns))
            self._answer(t_ns, action)

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()


if __name__ == "__main__":
    run_node(AgentNode)
