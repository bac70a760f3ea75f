"""``dogbench run``"""

from typing import Annotated

from typer import Option

from dogbench.cli import options
from dogbench.errors import INTERRUPTED, HarnessError, InputError
from dogbench.runs.plan import Plan


def command(
    agent: options.Agent = Plan.agent,
    scene: Annotated[str, Option(metavar="NAME|FILE", help="A shipped scene or a scene file. [default: basic]")] = "",
    suite: Annotated[str, Option(metavar="NAME|FILE", help="A list of scenes and seeds, in place of a scene.")] = "",
    robot: options.Robot = Plan.robot,
    track: options.Track = "",
    condition: options.Conditions = None,
    episodes: Annotated[
        int | None, Option(metavar="N", help="How many, of each scene. [default: 1, or the suite's]")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="The first; then S+1 and on. [default: 0, or the suite's]")
    ] = None,
    workers: options.Workers = None,
    out: options.Out = None,
    gui: options.Gui = False,
    agent_timeout: options.AgentTimeout = Plan.agent_timeout_s,
    json: options.Json = False,
) -> int:
    """Run episodes in simulation, record a bag of each, and score them."""
    from dogbench.runner.run import run
    from dogbench.runs import display
    from dogbench.runs.terminal import say

    if scene and suite:
        raise InputError("give a --scene or a --suite, not both")
    count, conditions = Plan.episodes if episodes is None else episodes, tuple(condition or ())
    chosen = (track, conditions, suite, episodes, seed)
    plan = Plan(agent, scene or Plan.scene, robot, count, seed or 0, out, gui, agent_timeout, *chosen)
    with display.progress(plan.episodes) as advance:
        done = run(plan, workers, advance)
    display.show(done.entries, json)
    cut_short = done.interrupted or done.failure
    say(f"{'Ended early; the finished episodes are' if cut_short else 'Saved'} in {done.folder}")
    if done.failure:
        raise done.failure
    if done.interrupted:
        return INTERRUPTED
    return HarnessError.exit_status if any(entry.result.outcome == "harness_error" for entry in done.entries) else 0
