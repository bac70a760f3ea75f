"""Scored episodes in PyBullet: ``ros2 launch water_delivery sim.launch.py``."""

import atexit
import json
import os
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from dogbench.errors import DogbenchError, InputError
from dogbench.ros.graph import NO_AGENT, PACKAGE, Ending, SimGraph, isolating_environment, joining_line
from dogbench.runs.plan import Plan

ARGUMENTS = {
    "scene": (Plan.scene, "A shipped scene or a scene file."),
    "robot": (Plan.robot, "A shipped robot or a robot file."),
    "agent": (Plan.agent, f"A shipped agent, module:Class, file.py:Class, or '{NO_AGENT}' if your own nodes drive."),
    "episodes": (Plan.episodes, "How many episodes to run."),
    "seed": (Plan.seed, "The first episode's seed."),
    "out": ("", "A new folder for the run; by default bags/run_DATE_TIME."),
    "gui": (False, "Show the simulation in PyBullet's window."),
    "use_rviz": (False, "Start RViz."),
    "namespace": ("", "The namespace of nodes and topics."),
    "realtime": (False, f"Follow the wall clock instead of running in lockstep; always so with agent:={NO_AGENT}."),
    "agent_timeout": (Plan.agent_timeout_s, "Seconds that one action may take before it is a hang."),
    "domain_id": (0, "One of the simulation's ROS domains; 0 takes a free one."),
    "params_file": ("", "A file with further parameters for the nodes."),
    "log_level": ("info", "The nodes' log level."),
}
TRUTH = {"true": True, "1": True, "false": False, "0": False}


def argument(context: LaunchContext, name: str):
    text, kind = context.launch_configurations[name], type(ARGUMENTS[name][0])
    try:
        return TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{name}: must be {wanted}, got {text!r}") from None


def run_folder(*arguments: str, **options) -> subprocess.CompletedProcess:
    program = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "run_folder")
    return subprocess.run([program, *arguments], check=False, text=True, **options)


def exit_with(status: int) -> None:
    """``ros2 launch`` would exit with 0 whatever became of its nodes."""

    def leave() -> None:
        sys.stdout.flush()
        os._exit(status)

    if status:
        atexit.register(leave)


def supervised_nodes(graph: SimGraph, given: dict) -> list[Node]:
    """The first node to exit stops the rest, and the last closes the run folder."""
    specs, endings = graph.nodes(), []

    def on_exit(name: str):
        def handle(event, context):
            endings.append(Ending() if context.is_shutdown else Ending(name, event.returncode))
            if len(endings) == len(specs):
                exit_with(run_folder("close", graph.to_json(), json.dumps(astuple(endings[0]))).returncode)
            return None if context.is_shutdown else Shutdown(reason=f"{name} exited")

        return handle

    return [
        Node(
            package=PACKAGE,
            executable=spec.executable,
            name=spec.name,
            namespace=graph.namespace,
            parameters=[
                *filter(None, [given["params_file"]]),
                {key: ParameterValue(value, value_type=type(value)) for key, value in spec.parameters.items()},
            ],
            ros_arguments=["--log-level", f"{graph.prefix.replace('/', '.')[1:]}{spec.name}:={given['log_level']}"],
            output="screen",
            on_exit=on_exit(spec.name),
        )
        for spec in specs
    ]


def rviz(graph: SimGraph) -> Node:
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=graph.namespace,
        arguments=["-d", str(get_package_share_path(PACKAGE) / "config" / "rviz" / "sim.rviz")],
        parameters=[{"use_sim_time": True}],
        remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
    )


def start(context: LaunchContext) -> list:
    try:
        given = {name: argument(context, name) for name in ARGUMENTS}
        if given["params_file"] and not Path(given["params_file"]).is_file():
            raise InputError(f"params_file: no such file: {given['params_file']}")
        if given["use_rviz"]:
            try:
                get_package_prefix("rviz2")
            except KeyError:
                raise InputError("use_rviz: the package rviz2 is not installed") from None
        out = Path(given["out"]).expanduser() if given["out"] else None
        plan = Plan(
            *(given[name] for name in ("agent", "scene", "robot", "episodes", "seed")),
            out,
            given["gui"],
            given["agent_timeout"],
        )
        graph = SimGraph(plan, given["namespace"], given["realtime"], given["domain_id"] or None)
        isolation = isolating_environment(graph.domain_id)
    except DogbenchError as error:
        exit_with(error.report())
        return []
    opened = run_folder("open", graph.to_json(), stdout=subprocess.PIPE)
    if opened.returncode:
        exit_with(opened.returncode)
        return []
    graph = SimGraph.from_json(opened.stdout)
    return [
        *(SetEnvironmentVariable(name, value) for name, value in isolation.items()),
        LogInfo(msg=joining_line(isolation)),
        *supervised_nodes(graph, given),
        *([rviz(graph)] if given["use_rviz"] else []),
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=str(default).lower(), description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
