"""``dogbench doctor``"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Option

from dogbench.cli import options
from dogbench.errors import InputError
from dogbench.runs.plan import Plan

_FAILED = 1


@contextmanager
def _stdout_kept_clear() -> Iterator[None]:
    """DDS logs to standard output, where the report alone belongs."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def command(
    profile: options.RigProfile = "go2_piper",
    scene: Annotated[str, Option(metavar="NAME|FILE", help="The room. Without one, less is checked.")] = "",
    robot: options.RigRobot = "",
    agent: Annotated[str, Option(metavar="NAME,...", help="Whose inputs the rig must have; or none.")] = Plan.agent,
    out: Annotated[Path, Option(metavar="DIR", help="Where the trials will be recorded.")] = Path("bags"),
    namespace: options.Namespace = "dogbench",
    seconds: Annotated[float, Option(metavar="S", help="How long to listen.")] = 3.0,
    json: options.Json = False,
) -> int:
    """Check a real rig before a trial, and list the metrics that it can measure. Nothing moves."""
    from dogbench.rig.checkup.report import examine
    from dogbench.rig.setups import rig_setups
    from dogbench.rig.vetting import vetted
    from dogbench.ros.graph import NO_AGENT
    from dogbench.ros.processes import require_ros
    from dogbench.ros.real_graph import RealGraph
    from dogbench.runs import folder
    from dogbench.task.profile import load_profile

    if not 1 <= seconds <= 300:
        raise InputError(f"seconds: must be from 1 to 300, got {seconds:g}")
    graph = RealGraph(Plan(agent, scene, robot), namespace, profile=profile).completed()
    setup = rig_setups(load_profile(graph.profile), scene, robot, "real").unvaried
    with _stdout_kept_clear():
        _, inputs = vetted([name for name in graph.agents if name != NO_AGENT], setup, graph.plan)
        require_ros()
        sample, network, middleware = import_module("dogbench.ros.doctor").listen(setup, seconds)
    report = examine(sample, network, middleware, inputs, graph.prefix, out)
    if json:
        print(folder.dumps(asdict(report)), end="")
    else:
        report.show()
    return _FAILED if report.has_failed else 0
