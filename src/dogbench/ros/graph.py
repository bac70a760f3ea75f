"""A ROS graph, described once as data. The launch files and ``dogbench graph`` both start it from here.

``ros2 launch`` imports this module in ROS's own Python, so it uses the standard library alone.
"""

import json
import os
import re
import signal
import socket
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from dogbench.errors import HarnessError, InputError
from dogbench.runs.plan import Plan

PACKAGE = "water_delivery"
NO_AGENT = "none"
# Set for a node that must not outlive the process that started it.
SUPERVISED = "DOGBENCH_SUPERVISED"
CONDUCTOR = "ros_benchmark_diagnostic"
# Robots default to domain 0. These are for simulation alone, and are the last whose ports are not ephemeral on Linux.
SIM_DOMAINS = range(80, 102)

G = TypeVar("G", bound="Graph")
_claims: list[socket.socket] = []


def prefix_of(namespace: str) -> str:
    """What makes a relative topic name absolute."""
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*/?)?", namespace, re.ASCII):
        raise InputError(f"namespace: {namespace!r} is not a ROS name; use letters, digits, _ and /")
    return f"/{namespace.strip('/')}/".replace("//", "/")


@dataclass(frozen=True)
class NodeSpec:
    """``name`` is also the module in ``dogbench.ros``."""

    name: str
    parameters: dict[str, str | int | float | bool]

    @property
    def executable(self) -> str:
        return self.name.replace("_", "-") if self.name == CONDUCTOR else self.name


@dataclass(frozen=True)
class Ending:
    """The first node to exit, and its status (negative for a signal); no node if the user interrupted."""

    node: str | None = None
    status: int = 0

    @property
    def is_normal(self) -> bool:
        return self.node == CONDUCTOR and self.status == 0

    @property
    def cause(self) -> tuple[str, str]:
        """The cause and detail with which to stop an episode that it cut off."""
        if self.node is None:
            return "harness_error", "the run was interrupted"
        how = f"exit status {self.status}" if self.status >= 0 else signal.strsignal(-self.status)
        return "agent_error" if self.node == "agent" else "harness_error", f"the node {self.node!r} died ({how})"


@dataclass(frozen=True)
class Graph(ABC):
    plan: Plan
    namespace: str = ""
    domain_id: int | None = None
    bottles: int = 1
    # What the agents need, with commas between; known once they have been imported.
    inputs: str = ""

    # What the nodes get if the process that started them dies.
    parting_signal: ClassVar[int] = signal.SIGKILL

    def __post_init__(self) -> None:
        prefix_of(self.namespace)

    @property
    def prefix(self) -> str:
        return prefix_of(self.namespace)

    @abstractmethod
    def nodes(self) -> list[NodeSpec]: ...

    def environment(self) -> dict[str, str]:
        return isolating_environment(self.domain_id)

    def greeting(self, environment: dict[str, str]) -> str:
        return joining_line(environment)

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls: type[G], text: str) -> G:
        fields = json.loads(text)
        out = fields["plan"]["out"]
        own = {"out": out and Path(out), "conditions": tuple(fields["plan"]["conditions"])}
        return cls(**fields | {"plan": Plan(**fields["plan"] | own)})


@dataclass(frozen=True)
class SimGraph(Graph):
    realtime: bool = False

    def nodes(self) -> list[NodeSpec]:
        plan, has_agent = self.plan, self.plan.agent != NO_AGENT
        driving = {"agent": plan.agent, "track": plan.track, "agent_timeout_s": float(plan.agent_timeout_s)}
        driving["realtime"] = self.realtime or not has_agent
        sensing = {"conditions": plan.conditions_line, "inputs": self.inputs}
        parameters: dict[str, dict[str, Any]] = {
            "sim_bridge": {"scene": plan.scene, "robot": plan.robot, "gui": plan.gui, **sensing, **driving},
            "agent": driving,
            "evaluator": {},
            CONDUCTOR: {"out": str(plan.out), "out_is_claimed": True, "episodes": plan.episodes, "seed": plan.seed},
        }
        for name in ("agent", "evaluator", CONDUCTOR):
            parameters[name]["bottles"] = self.bottles
        if not has_agent:
            parameters[CONDUCTOR]["patience_s"] = 86400.0
        wanted = (name for name in parameters if has_agent or name != "agent")
        return [NodeSpec(name, {"use_sim_time": True, **parameters[name]}) for name in wanted]


def _claim(domain: int) -> bool:
    """Hold the domain until this process ends, so that two simulations never hear each other."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0dogbench-domain-{domain}")
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    return True


def isolating_environment(domain_id: int | None) -> dict[str, str]:
    """Variables that keep the graph on this host and in a domain of its own. ``ROS_DOMAIN_ID`` may be a robot's."""
    if domain_id is not None and domain_id not in SIM_DOMAINS:
        valid = f"{SIM_DOMAINS[0]} to {SIM_DOMAINS[-1]}, which keeps a simulation away from real robots"
        raise InputError(f"domain_id: must be from {valid}; got {domain_id}")
    inherited = [domain for domain in SIM_DOMAINS if str(domain) == os.environ.get("ROS_DOMAIN_ID")]
    domain = next(filter(_claim, [*inherited, *SIM_DOMAINS] if domain_id is None else [domain_id]), None)
    if domain is None:
        if domain_id is not None:
            raise InputError(f"domain_id: another simulation is using {domain_id}; leave it out to get a free one")
        raise HarnessError(f"all {len(SIM_DOMAINS)} of the simulation's ROS domains are in use on this host")
    return {"ROS_DOMAIN_ID": str(domain), **on_this_host()}


def on_this_host() -> dict[str, str]:
    humble = os.environ.get("ROS_DISTRO") == "humble"
    local = {"ROS_LOCALHOST_ONLY": "1"} if humble else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    elsewhere = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI", "FASTRTPS_DEFAULT_PROFILES_FILE")
    return local | {name: "" for name in elsewhere if os.environ.get(name)}


def joining_line(environment: dict[str, str]) -> str:
    return "To join from another terminal: export " + " ".join(f"{name}={value}" for name, value in environment.items())
