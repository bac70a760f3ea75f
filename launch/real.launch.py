"""Scored trials on a real robot: ``ros2 launch water_delivery real.launch.py scene:=...``."""

from typing import Any

from dogbench.ros import launching
from dogbench.ros.graph import NO_AGENT
from dogbench.ros.real_graph import NAMESPACE, PROFILE, RealGraph
from dogbench.runs.plan import Plan

ARGUMENTS = {
    **launching.PLAN_ARGUMENTS,
    "scene": ("", "The room, as a shipped scene or a scene file. Without one the driver cannot be armed."),
    "robot": ("", "A shipped robot or a robot file; by default the profile's."),
    "agent": (Plan.agent, f"As for sim.launch.py; several with commas between; '{NO_AGENT}' if your own nodes drive."),
    "out": ("", "A new folder for the series, or that of one to resume; by default bags/run_DATE_TIME."),
    "gui": (False, "Show the emulator in PyBullet's window."),
    "profile": ("", f"The rig, as a shipped profile or a profile file; by default {PROFILE}."),
    "observe": (False, "Score a controller of your own, and command nothing. `agent` is then only its name."),
    "emulate": (False, "Rehearse against the emulated twin."),
    "referee": (False, "In a rehearsal, wait for `dogbench referee` instead of standing in for it."),
    "namespace": (NAMESPACE, "The namespace of dogbench's nodes and topics. The robot's own are at the root."),
    "domain_id": (-1, "The ROS domain; by default ROS_DOMAIN_ID's, or in a rehearsal a free one."),
}


def start(given: dict[str, Any]) -> list:
    own = {name: given[name] for name in ("namespace", "profile", "emulate", "referee", "observe")}
    domain_id = None if given["domain_id"] < 0 else given["domain_id"]
    return launching.run(RealGraph(launching.plan_of(given), domain_id=domain_id, **own).completed(), given)


def generate_launch_description() -> Any:
    return launching.description(ARGUMENTS, start)
