"""The ``agent`` node: runs any Python agent on what the simulator or a real robot's driver shows it."""

from typing import Any

from water_delivery.msg import AgentStep, AgentView

from dogbench.agents.supervised import supervised
from dogbench.bags.events import decode_event, setup_of
from dogbench.episode.action import Action
from dogbench.errors import AgentError, HarnessError
from dogbench.ros import qos
from dogbench.ros.commands import Outbox, to_command
from dogbench.ros.node import BenchNode, from_stamp, message_class, run_node, to_stamp
from dogbench.ros.sight_inputs import SightInputs
from dogbench.task.briefing import briefing
from dogbench.task.task import STATE, Task


class AgentNode(BenchNode):
    def __init__(self) -> None:
        super().__init__("agent")
        given = self.parameter("agent", "reference", "A shipped agent, module:Class or file.py:Class.")
        timeout_s = self.parameter("agent_timeout_s", 10.0, "How long one action may take.")
        realtime = self.parameter("realtime", False, "Skip observations that a slow agent has fallen behind on.")
        events, is_real = self.bindings()["events"], self.get_parameter("relayed").value
        self._realtime, track = realtime or is_real, self.parameter("track", STATE, "state or onboard.")
        names = [name.strip() for name in given.split(",")] if is_real else [given]
        self._agents = {name: supervised(name, timeout_s) for name in names}
        self._agent = self._agents[names[0]]
        self._task: Task | None = None
        self._view: Any = None
        self._start_ns: int | None = None

        inputs = {part for agent in self._agents.values() for part in agent.needs.inputs_on(track)}
        self._sights = SightInputs(self, inputs, not self._realtime, self._act)
        self._outbox, self._step = Outbox(self), self.create_publisher(AgentStep, "agent/step", qos.COMMAND)
        self._inputs = [events, "agent/view", *self._sights.topics * (not is_real)]
        self.create_subscription(message_class("events"), events, self._on_event, qos.RECORDED, raw=True)
        self.create_subscription(AgentView, "agent/view", self._on_view, qos.NEWEST if self._realtime else qos.COMMAND)
        for agent in self._agents.values():
            agent.build()
        self.every(0.1, self._say_ready)

    def _say_ready(self) -> None:
        if self._start_ns is None and (self._outbox.is_heard or not self._realtime) and self.hears(self._inputs):
            self._step.publish(AgentStep())

    def _answer(self, t_ns: int, action: Action | None = None, error: str = "") -> None:
        self._task = self._task if action and not action.stop else None
        if not (self._task and self._realtime):  # where only an ending is news
            message = AgentStep(command=to_command(action), stop=action.stop) if action else AgentStep(error=error)
            message.header.stamp = to_stamp(t_ns)
            self._step.publish(message)

    def _on_event(self, data: bytes) -> None:
        event = decode_event(data)
        if event.kind == "stop":
            self._start_ns = self._task = None
            self._agent.build()
            self._say_ready()
        elif event.kind == "start":
            setup = setup_of(event)
            if not (setup and setup.scene and setup.robot):
                raise HarnessError("the start event names no scene or robot")
            self._start_ns, self._agent = event.t_ns, self._agents.get(setup.agent, self._agent)
            self._task = briefing(setup.scene, setup.robot, setup.track or STATE, setup.seed or 0)
            self._sights.restart()
            try:
                self._agent.reset(self._task)
            except AgentError as error:
                self._answer(event.t_ns, error=str(error))
            self._act()

    def _on_view(self, view: Any) -> None:
        self._view = view
        self._act()

    def _act(self) -> None:
        """Once the start, a view and all that belongs to it have come, in whichever order."""
        view = self._view
        if not (view and self._task and self._start_ns and (t_ns := from_stamp(view.header.stamp)) >= self._start_ns):
            return
        if (observation := self._sights.observation(view, self._task.robot)) is None:
            return
        self._view = None
        try:
            action = self._agent.act(observation)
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
