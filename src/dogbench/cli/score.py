"""``dogbench score``"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from dogbench.cli import options


def command(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Bags or run folders. They are not changed.")],
    scene: options.BagScene = None,
    robot: options.BagRobot = None,
    rules: options.Rules = None,
    profile: options.Profile = None,
    topic: options.Topics = None,
    marks: options.Marks = None,
    start: options.Start = None,
    end: options.End = None,
    workers: options.Workers = None,
    json: options.Json = False,
) -> None:
    """Score bags, ours or anyone's, without ROS or a simulator."""
    from dogbench.bags.overrides import Overrides
    from dogbench.runs import display
    from dogbench.runs.rescore import find_bags, rescore

    overrides, jobs = Overrides.from_options(scene, robot, rules, profile, topic, marks, start, end), find_bags(paths)
    with display.progress(len(jobs)) as advance:
        entries = rescore(jobs, overrides, workers, advance)
    display.show(entries, json)
