"""Before and after the nodes: checking the input and making the run folder, then closing it whatever happened.

It is a program of its own, because the launch file's Python cannot import it and a dead node cannot tidy up.
"""

import json
import signal
import sys
from contextlib import closing
from dataclasses import replace

from dogbench.agents.supervised import supervised
from dogbench.errors import INTERRUPTED, DogbenchError, HarnessError
from dogbench.ros.graph import NO_AGENT, Ending, SimGraph
from dogbench.runner.worker import check_display
from dogbench.runs import display, folder, terminal
from dogbench.runs.salvage import salvage
from dogbench.runs.setups import Setups


def open_run(graph: SimGraph) -> SimGraph:
    plan = graph.plan
    check_display(plan)
    folder.check_unused(plan.out)
    bottles = Setups.of(plan).unvaried.bottles
    if plan.agent != NO_AGENT:
        with closing(supervised(plan.agent, plan.agent_timeout_s)):
            pass
    return replace(graph, plan=replace(plan, out=folder.claim(plan.out)), bottles=bottles)


def _cause(ending: Ending) -> tuple[str, str]:
    if ending.node is None:
        return "harness_error", "the run was interrupted"
    how = f"exit status {ending.status}" if ending.status >= 0 else signal.strsignal(-ending.status)
    return "agent_error" if ending.node == "agent" else "harness_error", f"the node {ending.node!r} died ({how})"


def close_run(graph: SimGraph, ending: Ending, as_json: bool = False) -> int:
    """Finish any bag that was cut off, print the scores, and return the exit status."""
    plan, out = graph.plan, graph.plan.out
    assert out
    entries, (cause, detail) = folder.load(out), _cause(ending)
    try:
        for index, bag in list(enumerate(folder.bags_in(out)))[len(entries) :]:
            setup = Setups.of(plan).for_seed(plan.seeds[index])
            entries.append(folder.Entry(bag.name, salvage(bag, setup, cause, detail, graph.prefix)))
            folder.save(out, entries)
    except OSError as error:
        detail += f", and {HarnessError.of(error, out)}"
    display.show(entries, as_json)
    sys.stdout.flush()
    if ending.is_normal and len(entries) == plan.episodes:
        terminal.say(f"Saved in {out}")
        return HarnessError.exit_status if any(entry.result.outcome == "harness_error" for entry in entries) else 0
    if ending.node is None:
        terminal.say(f"Interrupted; what was recorded is in {out}")
        return INTERRUPTED
    return HarnessError(f"everything stopped because {detail}; what was recorded is in {out}").report()


def main() -> int:
    """``open GRAPH`` prints the graph with its folder; ``close GRAPH ENDING`` ends the run. Arguments are JSON."""
    step, graph = sys.argv[1], SimGraph.from_json(sys.argv[2])
    try:
        if step == "open":
            print(open_run(graph).to_json())
            return 0
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return close_run(graph, Ending(*json.loads(sys.argv[3])))
    except DogbenchError as error:
        return error.report()


if __name__ == "__main__":
    sys.exit(main())
