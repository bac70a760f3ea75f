"""Scored episodes in PyBullet: ``ros2 launch water_delivery sim.launch.py``."""

from typing import Any

from dogbench.ros import launching
from dogbench.ros.graph import NO_AGENT, SimGraph

ARGUMENTS = {
    **launching.PLAN_ARGUMENTS,
    "namespace": ("", "The namespace of nodes and topics."),
    "realtime": (False, f"Follow the wall clock instead of running in lockstep; always so with agent:={NO_AGENT}."),
}


def start(given: dict[str, Any]) -> list:
    graph = SimGraph(
        launching.plan_of(given), given["namespace"], given["domain_id"] or None, realtime=given["realtime"]
    )
    return launching.run(graph, given)


def generate_launch_description() -> Any:
    return launching.description(ARGUMENTS, start)
