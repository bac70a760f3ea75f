"""``dogbench score``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dogbench.cli import options


def command(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Bags or run folders. They are not changed.")],
    scene: Annotated[str | None, Option(metavar="NAME|FILE", help="In place of the bag's own scene.")] = None,
    robot: Annotated[str | None, Option(metavar="NAME|FILE", help="In place of the bag's own robot.")] = None,
    rules: Annotated[str | None, Option(metavar="NAME|FILE", help="In place of the bag's own rules.")] = None,
    profile: Annotated[str | None, Option(metavar="NAME|FILE", help="Which topic plays which role.")] = None,
    json: options.Json = False,
) -> None:
    """Score bags again, without ROS or a simulator."""
    from dogbench.bags.reading import Overrides
    from dogbench.runs import display
    from dogbench.runs.rescore import find_bags, rescore

    overrides, bags = Overrides.from_files(scene, robot, rules, profile), find_bags(paths)
    with display.progress(len(bags)) as advance:
        entries = rescore(bags, overrides, advance)
    display.show(entries, json)
