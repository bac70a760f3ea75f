"""The real robot's ROS graph, as data. Like ``graph``, it uses the standard library alone."""

import os
import signal
from dataclasses import dataclass, replace
from typing import Any

from dogbench.errors import InputError
from dogbench.ros.graph import CONDUCTOR, NO_AGENT, SIM_DOMAINS, Graph, NodeSpec, isolating_environment, joining_line

# Not the root, where a vendor's own driver may take cmd_vel with no gate in front of it.
NAMESPACE = "dogbench"
PROFILE, REHEARSAL_SCENE = "go2_piper", "lab"
REHEARSAL_PROFILES = {"state": "rehearsal", "onboard": "rehearsal_onboard"}
_MOST_DOMAIN = 232
_FOR_EVER_S = 1e9


@dataclass(frozen=True)
class RealGraph(Graph):
    """The plan's agent may be several with commas between, and its scene and robot may be empty."""

    profile: str = ""
    emulate: bool = False
    referee: bool = False
    observe: bool = False

    # A driver or a watchdog that were killed together could stop nothing.
    parting_signal = signal.SIGTERM

    def completed(self) -> "RealGraph":
        """With the defaults. Only a rehearsal has one for the scene."""
        if self.plan.gui and not self.emulate:
            raise InputError("gui: only the emulator has a window")
        if self.plan.conditions and not self.emulate:
            raise InputError("conditions: only a simulated world can be given any")
        if self.observe and self.emulate and not self.referee:
            raise InputError("observe: with nothing to drive the emulated dog, that needs a referee")
        plan = replace(self.plan, scene=self.plan.scene or REHEARSAL_SCENE * self.emulate)
        profile = self.profile or ("" if self.emulate else PROFILE)  # a rehearsal's depends on its track
        return replace(self, plan=plan, profile=profile, namespace=self.namespace or NAMESPACE)

    @property
    def agents(self) -> list[str]:
        return [name.strip() for name in self.plan.agent.split(",")]

    @property
    def has_agent(self) -> bool:
        return not self.observe and self.agents != [NO_AGENT]

    def environment(self) -> dict[str, str]:
        if self.emulate:
            return isolating_environment(self.domain_id)
        domain = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0" if self.domain_id is None else str(self.domain_id)
        if not domain.isdecimal() or int(domain) > _MOST_DOMAIN:
            raise InputError(f"the ROS domain must be a number from 0 to {_MOST_DOMAIN}, got {domain!r}")
        if int(domain) in SIM_DOMAINS:
            kept = f"{SIM_DOMAINS[0]} to {SIM_DOMAINS[-1]} are kept for simulations, which must never reach a robot"
            raise InputError(f"ROS domain {domain}: {kept}; open a new terminal, or set the robot's ROS_DOMAIN_ID")
        return {"ROS_DOMAIN_ID": domain}

    def greeting(self, environment: dict[str, str]) -> str:
        if self.emulate and not self.referee:
            return joining_line(environment)
        option = f" --namespace {self.namespace}" * (self.namespace != NAMESPACE)
        return f"{joining_line(environment)}; dogbench referee{option}"

    def nodes(self) -> list[NodeSpec]:
        plan, rig = self.plan, {"profile": self.profile}
        files = {**rig, "scene": plan.scene, "robot": plan.robot}
        follows = {**rig, "relayed": True, "bottles": self.bottles}
        driving = {"has_agent": self.has_agent, "inputs": self.inputs, "observe": self.observe, "track": plan.track}
        parameters: dict[str, dict[str, Any]] = {"dog_driver": {**files, **driving}}
        if not self.observe:
            parameters["watchdog"] = rig
        if self.emulate:
            parameters["emulator"] = {**files, "gui": plan.gui, "stand_in": not self.referee}
            parameters["emulator"]["conditions"] = plan.conditions_line
        if plan.scene and self.has_agent:
            parameters["agent"] = {
                **follows,
                "agent": plan.agent,
                "track": plan.track,
                "agent_timeout_s": float(plan.agent_timeout_s),
            }
        if plan.scene:
            parameters["evaluator"] = follows
            parameters[CONDUCTOR] = {**follows, "out": str(plan.out), "patience_s": _FOR_EVER_S}
        return [NodeSpec(name, values) for name, values in parameters.items()]
