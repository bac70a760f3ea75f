"""An episode as it arrives, message by message."""

from collections import Counter, defaultdict

from dogbench.bags.assembly import Recording, assemble, losses
from dogbench.bags.batch import Topic, batched
from dogbench.bags.collector import Collector
from dogbench.bags.columns import DECODERS
from dogbench.bags.definitions import kind_of, type_of
from dogbench.bags.events import decode_event, setup_of
from dogbench.bags.packer import stamp_of
from dogbench.episode.episode import Episode, Event
from dogbench.episode.setup import Setup


class Tape:
    """Topics keep no order between them, so data may come before the start event and after the stop event."""

    def __init__(self) -> None:
        self.start: Event | None = None
        self.stop: Event | None = None
        self.setup: Setup | None = None
        self._collector, self._events = Collector(), list[Event]()
        self._waiting: dict[str, list[bytes]] = defaultdict(list)
        self._decoded = Counter[str]()

    def add(self, role: str, data: bytes) -> None:
        if role != "events":
            self._waiting[role].append(data)
            return
        event = decode_event(data)
        if event.kind == "start":
            self.start, self.setup = event, setup_of(event)
            for messages in self._waiting.values():
                messages[:] = [message for message in messages if stamp_of(message) >= event.t_ns]
        elif event.kind == "stop":
            self.stop = event
        self._events.append(event)

    def missing(self, roles: list[str]) -> dict[str, int]:
        """How many of the messages that the stop event counts have not arrived."""
        sent = self.stop.counts if self.stop else {}
        owed = {role: sent.get(role, 0) - self._decoded[role] - len(self._waiting[role]) for role in roles}
        return {role: count for role, count in owed.items() if count > 0}

    def episode(self) -> Episode:
        assert self.setup
        for role, messages in self._waiting.items():
            if kind_of(role) in DECODERS:
                for batch in batched(Topic(role, type_of(role)), [0] * len(messages), messages, self._decoded[role]):
                    self._collector.add(role, batch)
            self._decoded[role] += len(messages)
            messages.clear()
        roles = self.setup.profile.bindings(self.setup.bottles).keys() | self._decoded.keys()
        series = {role: [stream.series for stream in self._collector.streams(role).values()] for role in roles}
        recording = Recording(series, self._collector.malformed)
        return assemble(self.setup, recording, self._events, losses(recording, self._events))
