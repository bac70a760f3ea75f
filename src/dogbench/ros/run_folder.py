"""Before and after the nodes: checking the input and making the run folder, then closing it whatever happened.

It is a program of its own, because the launch file's Python cannot import it and a dead node cannot tidy up.
"""

import json
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from dogbench.agents.needs import Needs
from dogbench.agents.supervised import supervised
from dogbench.errors import INTERRUPTED, DogbenchError, HarnessError
from dogbench.ros.graph import NO_AGENT, Ending, G, Graph, SimGraph
from dogbench.ros.real_graph import RealGraph
from dogbench.ros.series_folder import close_series, open_series
from dogbench.runner.worker import check_display
from dogbench.runs import display, folder, terminal
from dogbench.runs.salvage import salvage
from dogbench.runs.setups import Setups


def _open_run(graph: SimGraph) -> SimGraph:
    plan = graph.plan
    check_display(plan)
    folder.check_unused(plan.out)
    bottles = Setups.of(plan).unvaried.bottles
    needs = Needs(inputs=())
    if plan.agent != NO_AGENT:
        with closing(supervised(plan.agent, plan.agent_timeout_s)) as agent:
            needs = agent.needs
    track = needs.track_given(plan.track)
    plan = replace(plan, track=track, out=folder.claim(plan.out))
    return replace(graph, plan=plan, bottles=bottles, inputs=",".join(needs.inputs_on(track)))


def _close_run(graph: SimGraph, ending: Ending, as_json: bool) -> int:
    plan, out = graph.plan, graph.plan.out
    assert out
    entries, (cause, detail) = folder.load(out), ending.cause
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


_STEPS: dict[type[Any], tuple[Callable[..., Any], Callable[..., int]]] = {
    SimGraph: (_open_run, _close_run),
    RealGraph: (open_series, close_series),
}


def open_run(graph: G) -> G:
    opened: G = _STEPS[type(graph)][0](graph)
    return opened


def close_run(graph: Graph, ending: Ending, as_json: bool = False) -> int:
    """Finish any bag that was cut off, print the scores, and return the exit status."""
    return _STEPS[type(graph)][1](graph, ending, as_json)


def main() -> int:
    """``open KIND GRAPH`` prints the graph with its folder; ``close KIND GRAPH ENDING`` ends the run. All in JSON."""
    step, kind = sys.argv[1], next(kind for kind in _STEPS if kind.__name__ == sys.argv[2])
    graph = kind.from_json(sys.argv[3])
    try:
        if step == "open":
            print(open_run(graph).to_json())
            return 0
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return close_run(graph, Ending(*json.loads(sys.argv[4])))
    except DogbenchError as error:
        return error.report()


if __name__ == "__main__":
    sys.exit(main())
