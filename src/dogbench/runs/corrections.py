"""Correcting a trial after its bag was closed."""

from dataclasses import replace
from pathlib import Path

from dogbench.bags.corrections import append_correction, bag_folder
from dogbench.bags.folder import METADATA
from dogbench.bags.reading import read_episode
from dogbench.episode.episode import Episode, Event
from dogbench.episode.result import Result
from dogbench.episode.ruling import Ruling, amendments, retraction, standing
from dogbench.errors import InputError
from dogbench.runs import folder
from dogbench.runs.folder import Entry
from dogbench.scoring.score import score


def _changes(episode: Episode, ruling: Ruling, unvoid: bool) -> list[Event]:
    if episode.setup.source == "sim":
        raise InputError("a simulated episode has no referee, and cannot be corrected")
    if not episode.marks("start"):
        raise InputError("has no start event, so it is no trial of ours; score it with --marks instead")
    voids = [event for event in standing(episode.events) if event.kind == "void" and unvoid]
    events = [*map(retraction, voids), *amendments(ruling, episode.events)]
    score(replace(episode, events=(*episode.events, *events)))  # nothing is logged that cannot be scored
    return events


def _is_listed(home: Path) -> bool:
    """Whether the bag has an entry in the ``result.json`` beside it."""
    if not ((home.parent / folder.RESULT_FILE).is_file() and home in folder.bags_in(home.parent)):
        return False
    listed = any(entry.bag == home.name for entry in folder.load(home.parent))
    if not (listed or (home / METADATA).is_file()):
        raise InputError(f"{home}: is not closed yet; finish the trial, or resume its series, first")
    return listed


def correct(bag: Path, ruling: Ruling, reason: str, unvoid: bool = False) -> Result:
    """Log the correction, and score the bag again. One that the marks agree with already is not logged."""
    if not reason.strip():
        raise InputError("a correction needs a reason")
    if ruling == Ruling() and not unvoid:
        raise InputError("nothing to correct: rule on the outcome, collisions, falls or the return, or void the trial")
    if ruling.void and unvoid:
        raise InputError("a trial cannot be both voided and unvoided")
    if not bag.exists():
        raise InputError(f"{bag}: no such bag")
    home = bag_folder(bag)
    # The lock of the run, so that neither another correction nor a running series comes in between.
    with folder.locked(home.parent):
        listed, episode = _is_listed(home), read_episode(bag)
        try:
            events = _changes(episode, ruling, unvoid)
        except InputError as error:
            raise InputError(f"{bag}: {error}") from None
        if events:
            append_correction(bag, episode.marks("start")[0], events, reason)
        result = score(read_episode(home if listed else bag))
        if listed:
            folder.put(home.parent, Entry(home.name, result))
    return result


def overruled(ruling: Ruling, episode: Episode, result: Result) -> list[str]:
    """In words, where the sensors give the corrected episode another result than the referee's word alone would."""
    unsensed = score(replace(episode, base=None, imu=None, contacts=None, bottles={}))
    lines = []
    if (ruling.outcomes or ruling.returned is not None) and _story(result) != _story(unsensed):
        lines.append(f"the outcome: they show {_story(result)}")
    for name, ruled, words in (
        ("falls", ruling.falls, "the falls: they show {:d}"),
        ("collision_impulse_n_s", ruling.collisions_n_s, "the collisions: they show {:.1f} N·s"),
    ):
        measured = getattr(result.measures, name)
        if ruled is not None and measured not in (None, getattr(unsensed.measures, name)):
            lines.append(words.format(measured))
    return [f"the sensors overrule the correction on {line}" for line in lines]


def _story(result: Result) -> str:
    kinds = [event.kind for event in result.events]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in ("grasped", "delivered", "dropped"))
    unfinished = result.counts and result.outcome != "delivered" and "delivered" in kinds
    return counts + " and the task left unfinished" * unfinished
