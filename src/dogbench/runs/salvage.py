"""Closing the bag of an episode whose recording was cut off, so that it holds the reason and any ROS tool reads it."""

from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dogbench.bags.bag import open_bag
from dogbench.bags.events import decode_event, encode_event, start_event
from dogbench.bags.reading import read_episode
from dogbench.bags.writer import McapWriter
from dogbench.episode.episode import Event
from dogbench.episode.result import Result
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.scoring.score import score


def _recovered(bag: Path, topics: dict[str, str]) -> list[tuple[int, str, bytes]]:
    roles, messages = {name: role for role, name in topics.items()}, []
    with suppress(InputError), open_bag(bag) as opened:
        for batch in opened.batches(roles):
            role = roles[batch.topic.name]
            messages += [
                (t_ns, role, row.tobytes()) for t_ns, row in zip(batch.log_ns.tolist(), batch.rows, strict=True)
            ]
    return sorted(messages, key=lambda message: message[0])


def salvage(bag: Path, setup: Setup, cause: str, detail: str, namespace: str = "/") -> Result:
    """Rewrite the bag with what can be read of it and a stop event, and score it."""
    topics = {role: namespace + name for role, name in setup.profile.bindings(setup.bottles).items()}
    messages = _recovered(bag, topics)
    kinds = {decode_event(data).kind for _, role, data in messages if role == "events"}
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
    return score(read_episode(bag))
