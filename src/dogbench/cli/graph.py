"""``dogbench graph``"""

from typing import Annotated

from typer import Option, Typer

from dogbench.cli import options
from dogbench.runs.plan import Plan

app = Typer(help="Start the launch files' nodes where `ros2 launch` is not installed.", rich_markup_mode=None)


@app.command()
def sim(
    agent: options.Agent = Plan.agent,
    scene: options.Scene = Plan.scene,
    robot: options.Robot = Plan.robot,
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
    from dogbench.runs.terminal import say

    if workers and workers > 1:
        say("A graph runs one episode at a time, so --workers changes nothing.")
    plan = Plan(agent, scene, robot, episodes, seed, out, gui, agent_timeout)
    return run_graph(SimGraph(plan, namespace, realtime, domain_id), json)
