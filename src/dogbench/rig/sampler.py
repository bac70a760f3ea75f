"""A few seconds of a live rig, as the safety gate and the scorer would see them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dogbench.bags.events import encode_event, start_event
from dogbench.bags.tape import Stamped, Tape
from dogbench.episode.episode import Episode, Event
from dogbench.episode.setup import Setup
from dogbench.rig.intake import Intake


@dataclass
class Timing:
    """Of one of ``Senses.heard``. ``lags_ns`` has, for each arrival of news, its time and that time less its stamp."""

    latest_ns: int = 0
    oldest_s: float = 0.0
    lags_ns: list[tuple[int, int]] = field(default_factory=list)


class Sampler(Intake):
    """``messages`` counts by topic, and ``samples`` what became of them by role."""

    def __init__(self, setup: Setup) -> None:
        assert setup.rig
        super().__init__(setup.rig, setup.robot, setup.bottles)
        self.setup, self.profile = setup, setup.rig
        self.topic_types: dict[str, str] = {}
        self.begin(0)

    def begin(self, now_ns: int) -> None:
        """Forgets the sample so far."""
        self.began_ns = self.ended_ns = now_ns
        self.messages, self.samples, self.bytes = Counter[str](), Counter[str](), 0
        heard = self.senses.heard.items()
        self.timings = defaultdict(Timing, {part: Timing(clock.latest_ns) for part, (_, clock) in heard})
        self.malformed.clear()
        self._tape = Tape()
        self._tape.add("events", encode_event(start_event(now_ns, self.setup)))

    def feed(self, topic: str, type_name: str, messages: Sequence[bytes], now_ns: int) -> list[Stamped]:
        out = super().feed(topic, type_name, messages, now_ns)
        self.topic_types[topic] = type_name
        self.messages[topic] += len(messages)
        for role, _, data in out:
            self.samples[role] += 1
            if role != "odometry":  # which is not recorded
                self.bytes += len(data)
                self._tape.add(role, data)
        for part, (_, clock) in self.senses.heard.items():
            if clock.latest_ns != (timing := self.timings[part]).latest_ns:
                timing.latest_ns = clock.latest_ns
                timing.lags_ns.append((now_ns, now_ns - clock.latest_ns + clock.offset_ns))
        return out

    def polled(self, asked_ns: int) -> None:
        """All that had come by then has been fed. So a pause of this process is not taken for one of the rig."""
        self.ended_ns = asked_ns
        for part, timing in self.timings.items():
            timing.oldest_s = max(timing.oldest_s, self.senses.age_s(part, asked_ns))

    @property
    def duration_s(self) -> float:
        return max(self.ended_ns - self.began_ns, 1) / 1e9

    def episode(self) -> Episode:
        episode = self._tape.episode()
        return replace(episode, events=(*episode.events, Event(self.ended_ns, "stop", "stopped")))
