"""Closing the bag of an episode whose recording was cut off, so that it holds the reason and any ROS tool reads it."""

import shutil
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dogbench.bags.bag import open_bag
from dogbench.bags.definitions import type_of
from dogbench.bags.events import decode_event, encode_event, start_event
from dogbench.bags.folder import METADATA, contents
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode, survey
from dogbench.bags.writer import McapWriter
from dogbench.episode.episode import Episode, Event
from dogbench.episode.result import Result
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.scoring.score import score

_UNSCORED = ("commands",)


def _recovered(bag: Path, topics: dict[str, str]) -> list[tuple[int, str, bytes]]:
    roles, messages = {name: role for role, name in topics.items()}, []
    with suppress(InputError), open_bag(bag) as opened:
        for batch in opened.batches(roles):
            role = roles[batch.topic.name]
            rows = zip(batch.log_ns.tolist(), batch.places.tolist(), batch.rows, strict=True)
            messages += [(t_ns, place, role, row.tobytes()) for t_ns, place, row in rows]
    # Events that share a stamp, such as the start and a void, keep the order of recording.
    return [(t_ns, role, data) for t_ns, _, role, data in sorted(messages)]


def salvage(bag: Path, setup: Setup, cause: str, detail: str, namespace: str = "/") -> Result:
    """Rewrite the bag with what can be read of it and a stop event, and score it."""
    topics = {role: namespace + name for role, name in setup.profile.bindings(setup.bottles).items()}
    _rewrite(bag, topics, setup, cause, detail)
    return score(read_episode(bag))


def salvage_as_recorded(bag: Path, cause: str, detail: str) -> Result:
    """The same for a bag that holds its setup. A real trial cannot be run again, so the cut-off file is kept."""
    with open_bag(bag) as opened:
        found, is_closed = survey(opened, Overrides(), strict=False), not opened.is_cut_short
        sources = {role: source.topic for role, source in found.binder.bound.items()}
        sources |= {role: topic for role in _UNSCORED for topic in opened.topics if topic.type == type_of(role)}
    if not found.native:
        raise InputError("its start event was not recorded")
    episode = read_episode(bag)
    is_closed = is_closed and bool(episode.marks("stop")) and (bag / METADATA).is_file()
    # Our writer knows one type for each role; a bag with others is scored as it is.
    if not is_closed and all(topic.type == type_of(role) for role, topic in sources.items()):
        for file in contents(bag).files:
            _keep(file)
        _rewrite(bag, {role: topic.name for role, topic in sources.items()}, episode.setup, cause, detail)
        episode = read_episode(bag)
    try:
        return score(episode)
    except InputError as error:
        return unscored(bag, error, detail, episode.setup)


def _keep(file: Path) -> None:
    """By a link where the file system has them, which needs no room and leaves the data where it is on the disk."""
    if not (kept := file.with_name(f"{file.name}.cut")).exists():
        try:
            kept.hardlink_to(file)
        except OSError:
            shutil.copyfile(file, kept)


def unscored(bag: Path, error: InputError, detail: str = "", setup: Setup | None = None) -> Result:
    """The result that stands for a bag which cannot be scored."""
    reason = "; ".join(filter(None, [detail, str(error).removeprefix(f"{bag}: ")]))
    stop = Event(0, "stop", "harness_error", reason)
    return replace(score(Episode(setup or Overrides().setup(None), events=(stop,))), notes=())


def _rewrite(bag: Path, topics: dict[str, str], setup: Setup, cause: str, detail: str) -> None:
    messages = _recovered(bag, topics)
    kinds = {event.kind: event for event in (decode_event(data) for _, role, data in messages if role == "events")}
    if "ending" in kinds:
        cause, detail = kinds["ending"].cause, kinds["ending"].detail
    first_ns, last_ns = (messages[0][0], messages[-1][0]) if messages else (1, 1)
    if "start" not in kinds:
        messages.insert(0, (first_ns, "events", encode_event(start_event(first_ns, setup))))
    if "stop" not in kinds:
        messages.append((last_ns, "events", encode_event(Event(last_ns, "stop", cause, detail))))

    with TemporaryDirectory(prefix=".", dir=bag.parent) as workshop:
        with closing(McapWriter(Path(workshop, bag.name), topics)) as writer:
            for t_ns, role, data in messages:
                writer.write(role, t_ns, data)
        bag.mkdir(exist_ok=True)
        for file in Path(workshop, bag.name).iterdir():
            file.replace(bag / file.name)
