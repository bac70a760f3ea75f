"""``dogbench graph``"""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from dogbench.cli import options
from dogbench.runs.plan import Plan

app = Typer(help="Start the launch files' nodes where `ros2 launch` is not installed.", rich_markup_mode=None)


def _ignore(workers: int | None) -> None:
    from dogbench.runs.terminal import say

    if workers and workers > 1:
        say("A graph runs one episode at a time, so --workers changes nothing.")


@app.command()
def sim(
    agent: options.Agent = Plan.agent,
    scene: options.Scene = Plan.scene,
    robot: options.Robot = Plan.robot,
    track: options.Track = "",
    condition: options.Conditions = None,
    episodes: options.Episodes = Plan.episodes,
    seed: options.Seed = Plan.seed,
    workers: Annotated[int | None, Option(hidden=True)] = None,
    out: options.Out = None,
    gui: options.Gui = False,
    agent_timeout: options.AgentTimeout = Plan.agent_timeout_s,
    realtime: Annotated[bool, Option("--realtime", help="Follow the wall clock, as with `--agent none`.")] = False,
    namespace: Annotated[str, Option(help="The ROS namespace of nodes and topics.")] = "",
    domain_id: Annotated[int | None, Option(help="One of the simulation's domains. [default: a free one]")] = None,
    json: options.Json = False,
) -> int:
    """Run episodes through the ROS graph of sim.launch.py."""
    from dogbench.ros.graph import SimGraph
    from dogbench.ros.processes import run_graph

    _ignore(workers)
    plan = Plan(agent, scene, robot, episodes, seed, out, gui, agent_timeout, track, tuple(condition or ()))
    return run_graph(SimGraph(plan, namespace, domain_id, realtime=realtime), json)


@app.command()
def real(
    agent: Annotated[str, Option(metavar="NAME,...", help="As for `run`; several are interleaved.")] = Plan.agent,
    scene: Annotated[str, Option(metavar="NAME|FILE", help="The room. Without one nothing can be armed.")] = "",
    robot: options.RigRobot = "",
    profile: Annotated[str, Option(metavar="NAME|FILE", help="The rig. [default: go2_piper, or rehearsal]")] = "",
    track: options.Track = "",
    condition: options.Conditions = None,
    episodes: options.Episodes = Plan.episodes,
    seed: options.Seed = Plan.seed,
    workers: Annotated[int | None, Option(hidden=True)] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder, or that of a series to resume.")] = None,
    gui: options.Gui = False,
    agent_timeout: options.AgentTimeout = Plan.agent_timeout_s,
    observe: Annotated[bool, Option("--observe", help="Score your own controller, and command nothing.")] = False,
    emulate: Annotated[bool, Option("--emulate", help="Rehearse against the emulated twin, in `lab`.")] = False,
    referee: Annotated[bool, Option("--referee", help="In a rehearsal, wait for `dogbench referee`.")] = False,
    namespace: options.Namespace = "dogbench",
    domain_id: Annotated[int | None, Option(help="[default: ROS_DOMAIN_ID's; in a rehearsal, a free one]")] = None,
    json: options.Json = False,
) -> int:
    """Run trials through the ROS graph of real.launch.py."""
    from dogbench.ros.processes import run_graph
    from dogbench.ros.real_graph import RealGraph

    _ignore(workers)
    plan = Plan(agent, scene, robot, episodes, seed, out, gui, agent_timeout, track, tuple(condition or ()))
    graph = RealGraph(plan, namespace, domain_id, profile=profile, emulate=emulate, referee=referee, observe=observe)
    return run_graph(graph.completed(), json)
