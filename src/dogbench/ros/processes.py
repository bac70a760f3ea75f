"""Starting the graph's nodes as plain processes, where ``ros2 launch`` is not installed."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from time import sleep

from dogbench.errors import InputError
from dogbench.processes import die_with_parent
from dogbench.ros.graph import PACKAGE, Ending, Graph, NodeSpec
from dogbench.ros.run_folder import close_run, open_run
from dogbench.runs.terminal import say

_GRACE_S = 5.0


def _command(node: NodeSpec, graph: Graph) -> list[str]:
    command = [sys.executable, "-m", f"dogbench.ros.{node.name}", "--ros-args"]
    command += ["-r", f"__ns:={graph.prefix.rstrip('/') or '/'}"]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command


def _first_to_exit(processes: dict[str, "subprocess.Popen[bytes]"]) -> Ending:
    while True:
        for name, process in processes.items():
            if process.poll() is not None:
                return Ending(name, process.returncode)
        sleep(0.05)


def _stop(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.send_signal(signal.SIGINT)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_S)
        process.kill()
        process.wait()


def require_ros() -> None:
    for package in ("rclpy", PACKAGE, "tf2_msgs"):
        if not find_spec(package):
            raise InputError(f"{package} cannot be imported; run `make sim`, or source a workspace that has it built")


def run_graph(graph: Graph, as_json: bool) -> int:
    require_ros()
    environment = graph.environment()
    graph = open_run(graph)
    say(graph.greeting(environment))
    processes: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for node in graph.nodes():
            processes[node.name] = subprocess.Popen(
                _command(node, graph),
                env=os.environ | environment,
                stdout=sys.stderr,
                start_new_session=True,  # Ctrl-C comes to this process alone, which can then tell it from a death
                preexec_fn=partial(die_with_parent, graph.parting_signal),
            )
        ending = _first_to_exit(processes)
    except KeyboardInterrupt:
        ending = Ending()
    finally:
        _stop(list(processes.values()))
    return close_run(graph, ending, as_json)
