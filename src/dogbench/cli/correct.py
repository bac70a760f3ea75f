"""``dogbench correct``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dogbench.cli import options
from dogbench.errors import InputError

_OUTCOME = "delivered, dropped, grasped (and not delivered) or never_grasped. Once for each bottle."
_COLLISION = "A collision's impulse, or 0 for no estimate. Once for each collision of the trial."


def command(
    bag: Annotated[Path, Argument(metavar="BAG", help="A trial's bag. Its recording is not changed.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why; it is logged with the correction.")],
    outcome: Annotated[list[str] | None, Option("--outcome", metavar="OUTCOME", help=_OUTCOME)] = None,
    collision: Annotated[list[float] | None, Option(metavar="N_S", help=_COLLISION)] = None,
    no_collision: Annotated[bool, Option("--no-collision", help="There was no collision.")] = False,
    falls: Annotated[int | None, Option(metavar="N", help="How often the robot fell.")] = None,
    returned: Annotated[bool | None, Option("--returned/--not-returned", help="Whether the robot got back.")] = None,
    void: Annotated[bool, Option("--void", help="Exclude the trial from rates and means.")] = False,
    unvoid: Annotated[bool, Option("--unvoid", help="Take a void back.")] = False,
    json: options.Json = False,
) -> None:
    """Correct or void a refereed trial. The correction is logged beside the recording; nothing is erased."""
    from dogbench.bags.reading import read_episode
    from dogbench.episode.ruling import Ruling
    from dogbench.runs import display, folder
    from dogbench.runs.corrections import correct, overruled
    from dogbench.runs.salvage import unscored
    from dogbench.runs.terminal import line
    from dogbench.scoring.score import score

    if collision and no_collision:
        raise InputError("--collision and --no-collision contradict each other")
    collisions_n_s = () if no_collision else tuple(collision) if collision else None
    ruling = Ruling(tuple(outcome or ()), collisions_n_s, falls, returned, reason if void else "")
    recorded = read_episode(bag)
    try:
        before = score(recorded)
    except InputError as error:  # such a trial can still be voided
        before = unscored(bag, error)
    after = correct(bag, ruling, reason, unvoid)
    corrected = read_episode(bag)
    logged, objections = corrected.events != recorded.events, overruled(ruling, corrected, after)
    if json:
        results = {"before": before.to_json(), "after": after.to_json()}
        print(folder.dumps({"bag": str(bag), "logged": logged, "overruled": objections, **results}), end="")
        return
    display.before_and_after(before, after)
    for objection in objections:
        line(objection)
    line("The correction is logged." if logged else "The referee's marks say so already; nothing was logged.")
