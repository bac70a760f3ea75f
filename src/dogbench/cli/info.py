"""``dogbench info``"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from dogbench.cli import options

_NUMBERS = ("messages", "Hz", "gaps", "longest s", "clock offset s")


def command(
    bag: Annotated[Path, Argument(metavar="BAG", help="A bag's folder, or one of its files.")],
    scene: options.BagScene = None,
    robot: options.BagRobot = None,
    profile: options.Profile = None,
    topic: options.Topics = None,
    marks: options.Marks = None,
    json: options.Json = False,
) -> None:
    """Show a bag's topics, their health, the roles that they fill and the metrics that can be measured."""
    from dogbench.bags.inventory import take_inventory
    from dogbench.bags.overrides import Overrides
    from dogbench.runs import folder
    from dogbench.runs.terminal import figure, line, table

    found = take_inventory(bag, Overrides.from_options(scene, robot, None, profile, topic, marks))
    if json:
        print(folder.dumps(asdict(found)), end="")
        return
    line(f"{found.messages:,} messages over {found.duration_s:.2f} s")
    line()
    rows = [
        (
            *(facts.name, facts.type.replace("/msg/", "/"), ", ".join(facts.roles), f"{facts.messages:,}"),
            *(figure(facts.rate_hz, ".1f"), str(facts.gaps), figure(facts.longest_gap_s), figure(facts.clock_offset_s)),
        )
        for facts in found.topics
    ]
    table(("topic", "type", "role", *_NUMBERS), rows, _NUMBERS)
    line()
    for role, names in found.candidates.items():
        line(f"{role} could be {' or '.join(names)}; choose with --topic {role}=NAME")
    for extent in found.episodes:
        seed = "" if extent.seed is None else f", seed {extent.seed}"
        line(f"episode at {extent.start_s:.2f} s, lasting {extent.duration_s:.2f} s{seed}")
    for heading, wanted in (("can be measured", True), ("cannot be measured", False)):
        if names := [name for name, measurable in found.metrics.items() if measurable == wanted]:
            line(f"{heading}: {', '.join(names)}")
    for note in found.notes:
        line(note)
