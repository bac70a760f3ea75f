"""Before and after a real rig's nodes: checking the input and opening the series, then closing it."""

import fcntl
import hashlib
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from dogbench.agents.protocol import SHIPPED
from dogbench.episode.setup import Setup, Source
from dogbench.errors import INTERRUPTED, HarnessError, InputError
from dogbench.rig.setups import rig_setups
from dogbench.rig.twin import check_emulable
from dogbench.rig.vetting import vetted
from dogbench.ros.graph import NO_AGENT, Ending
from dogbench.ros.real_graph import REHEARSAL_PROFILES, RealGraph
from dogbench.runner.worker import check_display
from dogbench.runs import display, folder, terminal
from dogbench.runs.series import Series
from dogbench.task.conditions import parse_conditions
from dogbench.task.profile import load_profile
from dogbench.task.task import STATE

_OBSERVED = "observed"


def hold(series_folder: Path) -> IO[bytes]:
    """Kept open by the recorder, so that no second launch takes its bag for one that was cut off."""
    file = (series_folder / ".recording").open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise InputError(f"{series_folder}: this series is being recorded by another launch") from None
    return file


def _settings(setup: Setup, graph: RealGraph) -> dict[str, str]:
    """What must stay the same. The profile need not, since the room may be surveyed again."""
    assert setup.scene and setup.robot
    files = {"scene": (setup.scene.scene_id, setup.scene), "robot": (setup.robot.name, setup.robot)}
    settings = {
        key: f"{name} {hashlib.sha256(model.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8]}"
        for key, (name, model) in files.items()
    }
    settings |= {"track": graph.plan.track, "conditions": graph.plan.conditions_line or "none"}
    return settings | {"rules": setup.rules.fingerprint, "source": setup.source, "observe": str(graph.observe).lower()}


def open_series(graph: RealGraph) -> RealGraph:
    plan = graph.plan
    source: Source = "emulated" if graph.emulate else "real"
    check_display(plan)
    parse_conditions(plan.conditions)
    if graph.has_agent and NO_AGENT in graph.agents:
        raise InputError(f"agent: {NO_AGENT!r} cannot be interleaved with others, as its nodes would always be there")
    profile = load_profile(graph.profile or REHEARSAL_PROFILES[STATE])
    setups = rig_setups(profile, plan.scene, plan.robot, source)
    track, inputs = vetted(graph.agents * graph.has_agent, setups.unvaried, plan)
    profile = load_profile(name := graph.profile or REHEARSAL_PROFILES[track])
    graph = replace(graph, plan=(plan := replace(plan, track=track)), profile=name)
    if not (graph.observe or profile.legs):
        raise InputError(f"profile {profile.name!r}: legs: missing; without it the rig can only be observed")
    if graph.emulate:
        check_emulable(profile)
    for package in ("unitree_go", "unitree_api") if profile.legs and profile.legs.kind == "unitree" else ():
        if not find_spec(package):
            advice = (
                "`make rehearse` builds a stand-in" if graph.emulate else "build it from unitree_ros2, and source it"
            )
            raise InputError(f"{package} cannot be imported; {advice}")
    if not plan.scene:
        terminal.say("No scene was given: the driver shows the robot's state, and cannot be armed.")
        return graph
    first = setups.for_seed(plan.seed)
    # When observing, the names are only labels, and none may pass for one of ours.
    names = [_OBSERVED if graph.observe and name in SHIPPED else name for name in graph.agents]
    series = Series.open(plan.out, names, plan.seeds, _settings(first, graph))
    with hold(series.folder):
        series.recover("harness_error", "the series was cut off")
    if series.next() is None:
        raise InputError(f"{series.folder}: this series is complete; ask for more episodes, or for a new folder")
    return replace(
        graph,
        plan=replace(plan, out=series.folder),
        bottles=first.bottles,
        inputs=",".join(sorted(set().union(*inputs.values()))),
    )


def _show(series: Series, as_json: bool) -> None:
    runs = series.runs()
    if as_json and len(runs) > 1:
        print(folder.dumps({"runs": [folder.document(entries) for entries in runs.values()]}), end="")
    for entries in [] if as_json and len(runs) > 1 else runs.values():
        display.show(entries, as_json)
        print(end="\n" * (len(runs) > 1))
    sys.stdout.flush()


def close_series(graph: RealGraph, ending: Ending, as_json: bool = False) -> int:
    """Finish any bag that was cut off, print the scores, and return the exit status."""
    (cause, detail), out = ending.cause, graph.plan.out
    if not (out and graph.plan.scene):
        return INTERRUPTED if ending.node is None else HarnessError(f"everything stopped because {detail}").report()
    series = Series.load(out)
    try:
        with hold(out):
            series.recover(cause, detail)
    except OSError as error:
        detail += f", and {HarnessError.of(error, out)}"
    _show(series, as_json)
    if ending.is_normal:
        terminal.say(f"Saved in {out}")
        counted = sum(entry.result.counts for entries in series.runs().values() for entry in entries)
        return 0 if counted >= len(graph.agents) * graph.plan.episodes else HarnessError.exit_status
    resuming = f"what was recorded is in {out}; the same command with that folder as its out resumes the series"
    if ending.node is None:
        terminal.say(f"Interrupted; {resuming}")
        return INTERRUPTED
    return HarnessError(f"everything stopped because {detail}; {resuming}").report()
