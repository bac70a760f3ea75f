"""The agent's commands on their way to a real robot, and all that ends a trial while it drives."""

from collections.abc import Collection

from dogbench.agents.needs import SENSORS
from dogbench.episode.action import Action
from dogbench.errors import AgentError
from dogbench.rig.gate import COMMAND_TIMEOUT_S, Stop
from dogbench.rig.senses import Anchor, Senses
from dogbench.rig.trial import Trial
from dogbench.ros.commands import Inbox
from dogbench.ros.helm import Helm
from dogbench.ros.lockstep import Lockstep
from dogbench.ros.node import BenchNode
from dogbench.ros.relay import Relay
from dogbench.ros.strangers import Commanders
from dogbench.task.briefing import ORIGIN
from dogbench.task.robot import Robot
from dogbench.task.task import ONBOARD

STALE = f"no command came for {COMMAND_TIMEOUT_S:g} s"
JOINT_LEVEL = "commands at the joint level are refused on hardware"
_STALL_S = COMMAND_TIMEOUT_S / 2


class Pilot:
    def __init__(
        self, node: BenchNode, helm: Helm, relay: Relay, robot: Robot, inputs: Collection[str], has_agent: bool
    ) -> None:
        self.commanders = Commanders(node, has_agent)
        self._helm, self._relay, self._inputs, self._has_agent = helm, relay, inputs, has_agent
        self._senses: Senses = relay.intake.senses
        self._inbox = Inbox(node, robot, COMMAND_TIMEOUT_S)
        # Into the scene, for the bounds; and into the frame that the agent's map is in.
        self._anchor = self._agents_anchor = Anchor()
        self._odometry, self._shown_ns, self._stalled_ns = "", 0, 0

    def begin(self, trial: Trial) -> None:
        assert trial.setup.scene
        self._inbox.clear(self._senses.arm_rad)
        poses = self._senses.poses
        self._anchor = self._agents_anchor = Anchor.of(poses["base"], trial.setup.scene.robot_start_pose)
        if trial.setup.track == ONBOARD:
            self._odometry = "odometry" if "odometry" in self._inputs else "base"
            self._agents_anchor = Anchor.of(poses[self._odometry], ORIGIN, always=True)
        self._shown_ns = trial.start_ns

    def show(self, trial: Trial, now_ns: int) -> None:
        """The agent waits out a stall of the link, instead of taking old readings for new."""
        state = (part for part in self._helm.hazards.watched(self._inputs) if part not in SENSORS)
        if not any(self._senses.is_overdue(part, now_ns) for part in state):
            if self._has_agent:
                time_s = (now_ns - trial.start_ns) / 1e9
                seen = self._senses.observation(time_s, self._agents_anchor, trial.setup.bottles, self._odometry)
                self._relay.show_agent(seen, now_ns)
            self._shown_ns = now_ns

    def _stale(self, now_ns: int) -> Stop | None:
        """A user's own nodes may fall silent once they have asked the dog to stand."""
        if now_ns - self._shown_ns > _STALL_S * 1e9:
            self._stalled_ns = now_ns
        if not (self._inbox.is_stale and (self._has_agent or any(self._helm.limiter.twist))):
            return None
        if now_ns - self._stalled_ns < COMMAND_TIMEOUT_S * 1e9:
            return Stop("harness_error", f"{STALE}, because the robot's state came late")
        return Stop("agent_error", STALE)

    def drive(self, trial: Trial, company: Lockstep, now_ns: int) -> Stop | None:
        assert trial.setup.scene
        word, helm = company.agent, self._helm
        try:
            action: Action = self._inbox.take(stop=False)
        except AgentError as error:
            return Stop("agent_error", str(error))
        if stranger := self.commanders.newcomer():  # after the taking, so that nothing of a stranger's is used
            return Stop("harness_error", stranger)
        if action.is_joint_level or (word and word.error):
            return Stop("agent_error", JOINT_LEVEL if action.is_joint_level else word.error)
        if word and word.stop:
            return Stop("stopped", "by the agent")
        base = self._anchor(self._senses.poses["base"])
        astray = helm.hazards.under_way(base, trial.setup.scene.area, helm.limiter.twist, now_ns)
        if stop := next(astray, None) or self._stale(now_ns):
            return stop
        helm.drive(action)
        helm.act(now_ns)
        self._relay.record(action, helm.limiter, now_ns)
        return None
