"""What the launch files share. Like them, it runs in ROS's own Python and imports none of our dependencies."""

import atexit
import difflib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix, get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from dogbench.errors import DogbenchError, InputError
from dogbench.ros.graph import NO_AGENT, PACKAGE, SUPERVISED, Ending, Graph, NodeSpec, joining_line
from dogbench.runs.plan import Plan

Arguments = Mapping[str, tuple[Any, str]]
COMMON_ARGUMENTS: Arguments = {
    "use_rviz": (False, "Start RViz."),
    "domain_id": (0, "One of the simulation's ROS domains; 0 takes a free one."),
    "params_file": ("", "A file with further parameters for the nodes."),
    "log_level": ("info", "The nodes' log level."),
}
PLAN_ARGUMENTS: Arguments = {
    "scene": (Plan.scene, "A shipped scene or a scene file."),
    "robot": (Plan.robot, "A shipped robot or a robot file."),
    "agent": (Plan.agent, f"A shipped agent, module:Class, file.py:Class, or '{NO_AGENT}' if your own nodes drive."),
    "track": ("", "state or onboard; by default the agent's own."),
    "episodes": (Plan.episodes, "How many episodes to run."),
    "seed": (Plan.seed, "The first episode's seed."),
    "out": ("", "A new folder for the run; by default bags/run_DATE_TIME."),
    "conditions": ("", "Of the simulation, each as NAME=VALUE, with spaces between."),
    "gui": (False, "Show the simulation in PyBullet's window."),
    "agent_timeout": (Plan.agent_timeout_s, "Seconds that one action may take before it is a hang."),
}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def exit_with(status: int) -> None:
    """``ros2 launch`` would exit with 0 whatever became of its nodes."""

    def leave() -> None:
        sys.stdout.flush()
        os._exit(status)

    if status:
        atexit.register(leave)


def _parsed(name: str, text: str, kind: type) -> Any:
    try:
        return _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{name}: must be {wanted}, got {text!r}") from None


def _check(given: Mapping[str, Any]) -> None:
    if given["params_file"] and not os.path.isfile(given["params_file"]):  # noqa: PTH113
        raise InputError(f"params_file: no such file: {given['params_file']}")
    if given["use_rviz"]:
        try:
            get_package_prefix("rviz2")
        except KeyError:
            raise InputError("use_rviz: the package rviz2 is not installed") from None


def description(arguments: Arguments, start: Callable[[dict[str, Any]], list[Any]]) -> Any:
    """``start`` gets each argument in the type of its default. Bad input gets one line and exit status 2."""
    arguments = {**arguments, **COMMON_ARGUMENTS, **arguments}

    def begin(context: LaunchContext) -> list[Any]:
        try:
            texts = context.launch_configurations
            given = {name: _parsed(name, texts[name], type(default)) for name, (default, _) in arguments.items()}
            _check(given)
            for name in texts.keys() - arguments.keys():  # only a warning, since it may be an including file's
                for meant in difflib.get_close_matches(name, arguments, 1, 0.75):
                    print(f"dogbench: warning: {name}:= is no argument here; did you mean {meant}:=?", file=sys.stderr)
            return start(given)
        except DogbenchError as error:
            exit_with(error.report())
            return []

    declared = [
        DeclareLaunchArgument(name, default_value=str(default).lower(), description=about)
        for name, (default, about) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=begin)])


def _rviz(namespace: str, use_sim_time: bool) -> Any:
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(get_package_share_path(PACKAGE) / "config" / "rviz" / "sim.rviz")],
        parameters=[{"use_sim_time": use_sim_time}],
        remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
    )


def supervised(
    specs: Sequence[NodeSpec],
    given: Mapping[str, Any],
    isolation: dict[str, str],
    close: Callable[[Ending], int],
    greeting: str = "",
) -> list[Any]:
    """The first node to exit stops the rest. After the last, ``close`` gives the exit status."""
    namespace, endings = given.get("namespace", ""), list[Ending]()

    def node(spec: NodeSpec) -> Any:
        def on_exit(event: Any, context: LaunchContext) -> Any:
            endings.append(Ending() if context.is_shutdown else Ending(spec.name, event.returncode))
            if len(endings) == len(specs):
                exit_with(close(endings[0]))
            return None if context.is_shutdown else Shutdown(reason=f"{spec.name} exited")

        values = {key: ParameterValue(value, value_type=type(value)) for key, value in spec.parameters.items()}
        logger = ".".join(filter(None, [*namespace.split("/"), spec.name]))
        return Node(
            package=PACKAGE,
            executable=spec.executable,
            name=spec.name,
            namespace=namespace,
            parameters=[*filter(None, [given["params_file"]]), values],
            ros_arguments=["--log-level", f"{logger}:={given['log_level']}"],
            output="screen",
            additional_env={SUPERVISED: "1"},
            on_exit=on_exit,
        )

    return [
        *(SetEnvironmentVariable(name, value) for name, value in isolation.items()),
        LogInfo(msg=greeting or joining_line(isolation)),
        *map(node, specs),
        *([_rviz(namespace, "use_sim_time" in specs[0].parameters)] if given["use_rviz"] else []),
    ]


def plan_of(given: Mapping[str, Any]) -> Plan:
    same = {name: given[name] for name in ("agent", "scene", "robot", "episodes", "seed", "gui", "track")}
    out = Path(given["out"]).expanduser() if given["out"] else None
    return Plan(**same, out=out, agent_timeout_s=given["agent_timeout"], conditions=tuple(given["conditions"].split()))


def _run_folder(step: str, graph: Graph, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
    program = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "run_folder")
    command = [str(program), step, type(graph).__name__, graph.to_json(), *arguments]
    return subprocess.run(command, check=False, text=True, **options)


def run(graph: Graph, given: Mapping[str, Any]) -> list[Any]:
    """The actions that open the graph's folder, run its nodes and close the folder again."""
    environment, opened = graph.environment(), _run_folder("open", graph, stdout=subprocess.PIPE)
    if opened.returncode:
        exit_with(opened.returncode)
        return []
    graph = graph.from_json(opened.stdout.splitlines()[-1])

    def close(ending: Ending) -> int:
        return _run_folder("close", graph, json.dumps(astuple(ending))).returncode

    given = {**given, "namespace": graph.namespace}
    return supervised(graph.nodes(), given, environment, close, graph.greeting(environment))
