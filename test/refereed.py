"""Trials of a rig with a referee, as episodes and as the bags that a real recorder leaves."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mcap.reader import make_reader

import synthetic as syn
from dogbench.bags.events import encode_event, start_event
from dogbench.bags.export import export
from dogbench.bags.writer import McapWriter
from dogbench.episode.episode import Episode, Event
from dogbench.episode.ruling import amendments
from dogbench.task.profile import load_profile

NAMES = load_profile().bindings(1)
BEGIN_NS = 1_700_000_000 * 10**9
START_NS, STOP_NS = BEGIN_NS + syn.ns(0.51), BEGIN_NS + syn.ns(12.51)


def real(**changes):
    return syn.setup(**{"source": "real", "agent": "reference", "seed": 0, **changes})


def unsensed(*marks, setup=None, end_s=13, cause="stopped"):
    """An episode of which nothing is known but what the referee says."""
    setup = setup or real()
    return Episode(setup, events=(start_event(0, setup), *marks, syn.mark(end_s, "stop", cause=cause)))


def with_setup(episode):
    """A synthetic episode whose start event carries its setup, as a recorded one does."""
    return replace(episode, events=(start_event(0, episode.setup), *episode.events[1:]))


def ruled(episode, ruling):
    return replace(episode, events=(*episode.events, *amendments(ruling, episode.events)))


def live(time_s, kind, **fields):
    return Event(START_NS + syn.ns(time_s), kind, **fields)


def _data(sensed):
    roles = {f"/{name}": role for role, name in NAMES.items() if role != "events"}
    with TemporaryDirectory() as folder:
        export(sensed, Path(folder, "data"), BEGIN_NS)
        with next(Path(folder).glob("*/*.mcap")).open("rb") as file:
            found = make_reader(file).iter_messages()
            return [(roles[channel.topic], m.log_time, m.data) for _, channel, m in found if channel.topic in roles]


def messages(*marks, ruling=None, setup=None, sensed=None):
    """In the order of recording. The data, by default the base's alone, runs on past the start and the stop."""
    events = [start_event(START_NS, setup or real()), *marks, Event(STOP_NS, "stop", "stopped")]
    closing_words = [*amendments(ruling, events), Event(STOP_NS, "closed")] if ruling else []
    data = _data(sensed or Episode(real(), base=syn.episode().base))
    during, after = ([("events", e.t_ns, encode_event(e)) for e in part] for part in (events, closing_words))
    return sorted(data + during, key=lambda message: message[1]) + after


def write(bag, recorded, namespace="/dog/", killed=False):
    with closing(McapWriter(bag, {role: namespace + name for role, name in NAMES.items()})) as writer:
        for message in recorded:
            writer.write(*message)
        writer.flush()
        file = next(bag.glob("*.mcap"))
        unfinished = file.read_bytes()
    if killed:
        file.write_bytes(unfinished)
        (bag / "metadata.yaml").unlink()
    return bag
