"""The ``sim_bridge`` node: PyBullet behind topics and services."""

from time import monotonic, sleep
from typing import Any

from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from water_delivery.srv import MarkEvent, StartEpisode, StopEpisode

from dogbench.agents.supervised import LOADING_FACTOR
from dogbench.episode.action import Action
from dogbench.errors import AgentError, HarnessError
from dogbench.ros import qos
from dogbench.ros.commands import TOPICS, Inbox, from_command
from dogbench.ros.graph import NO_AGENT
from dogbench.ros.lockstep import Lockstep
from dogbench.ros.node import BenchNode, from_stamp, message_class, run_node, to_stamp
from dogbench.ros.onboard_outputs import OnboardOutputs
from dogbench.ros.scenery import Scenery
from dogbench.runner.sensors import Message
from dogbench.runner.session import FIRST_STAMP_NS, TICK_NS, Session
from dogbench.runner.worker import open_backend
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.task.files import choices
from dogbench.task.marks import MARKS
from dogbench.task.task import CONTROL_PERIOD_S, ONBOARD
from dogbench.task.variation import vary

_SPARE_S = 30.0
# Whoever drives can call these services too, and must not be able to excuse a failure or a fall.
_CAUSES = ("stopped", "judged", "agent_error")
_MARKS = tuple(kind for kind in MARKS if kind not in ("lie_down", "stand_up"))


class SimBridge(BenchNode):
    def __init__(self) -> None:
        super().__init__("sim_bridge")
        self._plan = plan = Plan(
            agent=self.parameter("agent", NO_AGENT, "The agent node's agent, or 'none' if other nodes drive."),
            scene=self.parameter("scene", Plan.scene, "A shipped scene or a scene file."),
            robot=self.parameter("robot", Plan.robot, "A shipped robot or a robot file."),
            gui=self.parameter("gui", False, "Show the simulation in a window."),
            agent_timeout_s=self.parameter("agent_timeout_s", Plan.agent_timeout_s, "How long one action may take."),
            track=self.parameter("track", Plan.track, "state or onboard."),
            conditions=tuple(self.parameter("conditions", "", "Each as NAME=VALUE, with spaces between.").split()),
        )
        self._inputs = self.parameter("inputs", "", "What the agent node's agent needs, with commas between.").split(
            ","
        )
        self._realtime = self.parameter(
            "realtime", plan.agent == NO_AGENT, "Follow the wall clock, and wait for nobody."
        )
        self._setups, self._backend = Setups.of(plan), open_backend(plan.gui)
        self._session: Session | None = None
        self._next_start_ns, self._stepped_s = FIRST_STAMP_NS, 0.0

        setup = self._setups.unvaried
        assert setup.scene and setup.robot
        bindings = setup.profile.bindings(setup.bottles)
        self._outputs = {
            role: self.create_publisher(message_class(role), name, qos.RECORDED) for role, name in bindings.items()
        }
        self._clock_output = self.create_publisher(Clock, "/clock", qos.STATUS)
        self._scenery = Scenery(self, setup.robot, plan.track == ONBOARD)
        self._scenery.furnish(vary(setup.scene, setup.robot, 0))
        self._onboard = OnboardOutputs(self, setup.robot)
        timeout_s = self.parameter("cmd_vel_timeout_s", 0.5, "In real time, the dog halts after this long with none.")
        self._inbox = Inbox(self, setup.robot, timeout_s) if self._realtime else None
        self._setup_output = self.create_publisher(String, "episode/setup", qos.LATCHED)
        self._lockstep = Lockstep(self, plan.agent != NO_AGENT, self._advance)
        self.create_service(StartEpisode, "episode/start", self._on_start)
        self.create_service(StopEpisode, "episode/stop", self._on_stop)
        self.create_service(MarkEvent, "episode/mark", self._on_mark)
        self.every(*((CONTROL_PERIOD_S, self._step) if self._realtime else (0.5, self._watch)))

    def _publish(self, messages: list[Message]) -> None:
        for role, data in messages:
            self._outputs[role].publish(data)

    def _publish_state(self, session: Session, messages: list[Message]) -> None:
        self._clock_output.publish(Clock(clock=to_stamp(session.now_ns)))
        self._publish(messages)
        self._onboard.show(session)
        state, own = session.simulator.state, session.observation.values[1:8]
        self._scenery.show(session.now_ns, own, state.joints[0], state.bottles, state.people)
        self._stepped_s = monotonic()

    def _on_start(self, request: Any, response: Any) -> Any:
        awaited = ["the running episode"] if self._session else self._lockstep.not_ready()
        if not awaited and not self._all_listen():
            awaited = ["subscribers to match"]
        if not awaited and self._plan.agent == NO_AGENT and not self._has_company():
            awaited = ["your nodes to publish a command topic, or to subscribe to the robot's state"]
        response.success, response.message = not awaited, " and ".join(awaited)
        if response.success:
            setup, inputs = self._setups.for_seed(request.seed), self._onboard.sights.asked_for()
            self._session = Session(self._backend, setup, inputs, self._next_start_ns)
            self._scenery.furnish(self._session.task.scene)
            self._onboard.begin(self._session)
            self._setup_output.publish(String(data=self._session.setup.model_dump_json(exclude_none=True)))
            if self._inbox:
                self._inbox.clear()
            self._lockstep.restart(self._session.now_ns)
            self._publish_state(self._session, self._session.start())
        return response

    def _has_company(self) -> bool:
        """The time that it takes to start one's nodes in another terminal is not the robot's."""
        listening = (self._outputs[role].get_subscription_count() > 2 for role in ("base", "joints", "events"))
        return any(listening) or bool(self._onboard.sights.asked_for()) or any(self.hears([topic]) for topic in TOPICS)

    def _all_listen(self) -> bool:
        """A subscriber that this side has not yet discovered would miss the first messages."""
        for role, publisher in self._outputs.items():
            listeners = self.get_subscriptions_info_by_topic(publisher.topic_name)
            agent = self._plan.agent != NO_AGENT and role == "events"
            if min(len(listeners), publisher.get_subscription_count()) < 1 + (role != "commands") + agent:
                return False
        return self._plan.agent == NO_AGENT or self._onboard.reach_the_agent(self._inputs)

    def _on_stop(self, request: Any, response: Any) -> Any:
        cause, start_ns = request.cause or "stopped", from_stamp(request.start)
        if cause not in _CAUSES:
            response.message = f"the simulator takes no cause {cause!r}; {choices(cause, list(_CAUSES))}"
        elif not self._session or start_ns not in (0, self._session.start_ns):
            response.message = "that episode is not running"
        elif cause == "agent_error":
            self._stop(cause, request.detail)
            response.success = True
        else:
            self._session.wind_down(cause, request.detail)
            self._advance()
            response.success = True
        return response

    def _on_mark(self, request: Any, response: Any) -> Any:
        if request.kind not in _MARKS:
            response.message = f"the simulator takes no mark {request.kind!r}; {choices(request.kind, list(_MARKS))}"
        elif not self._session:
            response.message = "no episode is running"
        else:
            fields = {"detail": request.detail, "bottle": request.bottle, "impulse_n_s": request.impulse_n_s}
            self._publish([self._session.mark(request.kind, **fields)])
            response.success = True
        return response

    def _stop(self, cause: str, detail: str) -> None:
        assert self._session
        self._publish([self._session.stop(cause, detail)])
        self._next_start_ns, self._session = self._session.now_ns + TICK_NS, None
        self._lockstep.restart(self._next_start_ns)

    def _action(self) -> Action:
        word = self._lockstep.agent
        if word and word.error:
            raise AgentError(word.error)
        return self._inbox.take(bool(word and word.stop)) if self._inbox else from_command(word.command, word.stop)

    def _step(self) -> None:
        if not (session := self._session):
            return
        try:
            action = self._action() if session.needs_action else Action()
        except AgentError as error:
            self._stop("agent_error", str(error))
            return
        self._publish_state(session, session.step(action))
        if ending := session.ending:
            self._stop(*ending)

    def _advance(self) -> None:
        while not self._realtime and (session := self._session) and not self._lockstep.lagging(session.now_ns):
            if session.needs_action and self._lockstep.agent_ns != session.now_ns:
                return
            if self._plan.gui:
                sleep(max(0.0, self._stepped_s + CONTROL_PERIOD_S - monotonic()))
            self._step()

    def _watch(self) -> None:
        """The agent node reports a hung agent itself. This is for a node that has frozen."""
        limit_s = LOADING_FACTOR * self._plan.agent_timeout_s + _SPARE_S
        if self._session and monotonic() - self._stepped_s > limit_s:
            if follower := self._lockstep.lagging(self._session.now_ns):
                raise HarnessError(f"{follower} has not answered for {limit_s:g} s")
            self._stop("agent_error", f"the agent's node has not answered for {limit_s:g} s")

    def close(self) -> None:
        self._backend.close()


if __name__ == "__main__":
    run_node(SimBridge)
