"""``dogbench run``"""

from dogbench.cli import options
from dogbench.errors import INTERRUPTED, HarnessError
from dogbench.runs.plan import Plan


def command(
    agent: options.Agent = Plan.agent,
    scene: options.Scene = Plan.scene,
    robot: options.Robot = Plan.robot,
    episodes: options.Episodes = Plan.episodes,
    seed: options.Seed = Plan.seed,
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

    plan = Plan(agent, scene, robot, episodes, seed, out, gui, agent_timeout)
    with display.progress(episodes) as advance:
        done = run(plan, workers, advance)
    display.show(done.entries, json)
    cut_short = done.interrupted or done.failure
    say(f"{'Ended early; the finished episodes are' if cut_short else 'Saved'} in {done.folder}")
    if done.failure:
        raise done.failure
    if done.interrupted:
        return INTERRUPTED
    return HarnessError.exit_status if any(entry.result.outcome == "harness_error" for entry in done.entries) else 0
