"""An episode as it arrives, message by message."""

from collections import Counter, defaultdict, deque

from dogbench.bags.assembly import Recording, assemble, losses
from dogbench.bags.batch import Topic, batched
from dogbench.bags.collector import Collector
from dogbench.bags.columns import DECODERS
from dogbench.bags.definitions import kind_of, type_of
from dogbench.bags.events import decode_event, setup_of
from dogbench.bags.packer import stamp_of
from dogbench.episode.episode import Episode, Event
from dogbench.episode.setup import Setup

# Far more than a topic can run ahead of the events.
_MOST_AHEAD = 20_000

# Role, stamp and bytes.
Stamped = tuple[str, int, bytes]


class Tally:
    """Which messages belong to the episode, and whether all have come.

    Topics keep no order between them, and a real rig's never pause, so data may come before the start event that
    belongs after it, and the other way round.
    """

    def __init__(self) -> None:
        self.start: Event | None = None
        self.stop: Event | None = None
        self.setup: Setup | None = None
        self.events: list[Event] = []
        self._early = deque[Stamped](maxlen=_MOST_AHEAD)
        self._recent = deque[tuple[str, int]](maxlen=_MOST_AHEAD)
        self._counts = Counter[str]()

    def add(self, role: str, data: bytes) -> list[Stamped]:
        """Returns the messages that have now turned out to be the episode's."""
        if role != "events":
            return self._counted((role, stamp_of(data), data))
        event = decode_event(data)
        self.events.append(event)
        taken = [(role, event.t_ns, data)]
        if event.kind == "start":
            self.start, self.setup = event, setup_of(event)
            while self._early:
                taken += self._counted(self._early.popleft())
        elif event.kind == "stop":
            self.stop = event
            self._counts -= Counter(role for role, t_ns in self._recent if t_ns > event.t_ns)
        return taken

    def _counted(self, message: Stamped) -> list[Stamped]:
        role, t_ns, _ = message
        if not self.start:
            self._early.append(message)
        if not self.start or t_ns < self.start.t_ns or (self.stop and t_ns > self.stop.t_ns):
            return []
        self._counts[role] += 1
        self._recent.append((role, t_ns))
        return [message]

    @property
    def is_over(self) -> bool:
        """On a real rig, the referee has the last word."""
        is_refereed = self.setup and self.setup.rig
        return bool(self.start and self.stop and (not is_refereed or self.events[-1].kind == "closed"))

    def missing(self, roles: list[str]) -> dict[str, int]:
        """How many of the messages that the stop event counts have not arrived."""
        sent = self.stop.counts if self.stop else {}
        owed = {role: sent.get(role, 0) - self._counts[role] for role in roles}
        return {role: count for role, count in owed.items() if count > 0}


class Tape(Tally):
    """Also keeps the messages."""

    def __init__(self) -> None:
        super().__init__()
        self._collector, self._decoded = Collector(), Counter[str]()
        self._waiting: dict[str, list[bytes]] = defaultdict(list)

    def _counted(self, message: Stamped) -> list[Stamped]:
        if taken := super()._counted(message):
            self._waiting[message[0]].append(message[2])
        return taken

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
        return assemble(self.setup, recording, self.events, losses(recording, self.events))
