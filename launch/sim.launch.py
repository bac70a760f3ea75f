"""Scored episodes in PyBullet: ``ros2 launch water_delivery sim.launch.py``."""

import json
import subprocess
from dataclasses import astuple
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix

from dogbench.ros import launching
from dogbench.ros.graph import NO_AGENT, PACKAGE, Ending, SimGraph, isolating_environment
from dogbench.runs.plan import Plan

ARGUMENTS = {
    "scene": (Plan.scene, "A shipped scene or a scene file."),
    "robot": (Plan.robot, "A shipped robot or a robot file."),
    "agent": (Plan.agent, f"A shipped agent, module:Class, file.py:Class, or '{NO_AGENT}' if your own nodes drive."),
    "episodes": (Plan.episodes, "How many episodes to run."),
    "seed": (Plan.seed, "The first episode's seed."),
    "out": ("", "A new folder for the run; by default bags/run_DATE_TIME."),
    "gui": (False, "Show the simulation in PyBullet's window."),
    "namespace": ("", "The namespace of nodes and topics."),
    "realtime": (False, f"Follow the wall clock instead of running in lockstep; always so with agent:={NO_AGENT}."),
    "agent_timeout": (Plan.agent_timeout_s, "Seconds that one action may take before it is a hang."),
}


def run_folder(*arguments: str, **options: Any) -> subprocess.CompletedProcess:
    program = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "run_folder")
    return subprocess.run([program, *arguments], check=False, text=True, **options)


def start(given: dict[str, Any]) -> list:
    same = {name: given[name] for name in ("agent", "scene", "robot", "episodes", "seed", "gui")}
    out = Path(given["out"]).expanduser() if given["out"] else None
    plan = Plan(**same, out=out, agent_timeout_s=given["agent_timeout"])
    graph = SimGraph(plan, given["namespace"], given["realtime"], given["domain_id"] or None)
    isolation = isolating_environment(graph.domain_id)
    opened = run_folder("open", graph.to_json(), stdout=subprocess.PIPE)
    if opened.returncode:
        launching.exit_with(opened.returncode)
        return []
    graph = SimGraph.from_json(opened.stdout)

    def close(ending: Ending) -> int:
        return run_folder("close", graph.to_json(), json.dumps(astuple(ending))).returncode

    return launching.supervised(graph.nodes(), given, isolation, close)


def generate_launch_description() -> Any:
    return launching.description(ARGUMENTS, start)
