"""A node that takes in whole episodes from the roles' topics. The evaluator and the recorder are both one."""

from time import monotonic
from typing import Generic, TypeVar

from water_delivery.msg import EpisodeProgress

from dogbench.bags.events import decode_event
from dogbench.bags.tape import Tally
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, message_class, to_stamp
from dogbench.ros.tap import Tap

_POLL_S = 0.02
_PROGRESS_NS = 500_000_000
# A topic this far behind the others is taken to be silent, not late. A rig's come together, and its bottle gets hidden.
_SILENT_NS, _SILENT_ON_A_RIG_NS = 5_000_000_000, 700_000_000
_STRAGGLERS_S = 10.0

T = TypeVar("T", bound=Tally)


class Follower(BenchNode, Generic[T]):
    def __init__(self, name: str, progress_topic: str, tape: type[T], ignoring: tuple[str, ...] = ()) -> None:
        super().__init__(name)
        self.topics = {role: topic for role, topic in self.bindings().items() if role not in ignoring}
        self.tape = tape()
        self.stage = "ready"
        self._latest_ns = {role: 0 for role in self.topics if role not in ("events", "commands")}
        self._reported_ns, self._heard_s = 0, monotonic()
        self._progress = self.create_publisher(EpisodeProgress, progress_topic, qos.STATUS)
        self._taps = {
            role: Tap(self, message_class(role), topic, qos.RECORDED, raw=True) for role, topic in self.topics.items()
        }
        self.every(_POLL_S, self._poll)
        self.every(0.1, self._tick)

    def on_message(self, role: str, t_ns: int, data: bytes) -> None:
        """Called for each of an episode's messages, the start event first."""

    def on_progress(self, up_to_ns: int) -> None:
        """Every topic has been received up to that time."""

    def on_episode(self) -> None:
        """The tape holds a whole episode, or all of it that will come."""

    def is_ready(self) -> bool:
        return self.hears(list(self.topics.values()))

    def _poll(self) -> None:
        for role, tap in self._taps.items():
            for data in tap.drain():
                self._receive(role, data)
        tape = self.tape
        if tape.is_over and not tape.missing(list(self.topics)):
            self._finish()
        elif tape.start and tape.setup and not tape.stop:
            silent_ns = _SILENT_ON_A_RIG_NS if tape.setup.rig else _SILENT_NS
            up_to_ns = max(min(self._latest_ns.values()), max(self._latest_ns.values()) - silent_ns)
            if up_to_ns >= max(self._reported_ns, tape.start.t_ns) + _PROGRESS_NS:
                self.on_progress(up_to_ns)
                self._report(up_to_ns)

    def _receive(self, role: str, data: bytes) -> None:
        if role == "events":
            is_start = decode_event(data).kind == "start"
            if is_start and self.tape.start:  # the last episode's stop or stragglers never came
                self._finish()
            elif not (is_start or self.tape.start):  # of an episode whose start this node missed
                return
        for taken, t_ns, message in self.tape.add(role, data):
            self.on_message(taken, t_ns, message)
            self._heard_s = monotonic()
            if taken in self._latest_ns:
                self._latest_ns[taken] = t_ns

    def _report(self, up_to_ns: int) -> None:
        self._reported_ns, start, setup = up_to_ns, self.tape.start, self.tape.setup
        assert start and setup
        message = EpisodeProgress(seed=setup.seed or 0, stage=self.stage, elapsed_s=(up_to_ns - start.t_ns) / 1e9)
        message.time_limit_s = setup.scene.time_limit_s if setup.scene else 0.0
        message.header.stamp = to_stamp(up_to_ns)
        self._progress.publish(message)

    def _finish(self) -> None:
        self.on_episode()
        self.tape, self.stage = type(self.tape)(), "ready"
        self._tick()

    def _tick(self) -> None:
        if self.tape.is_over and monotonic() - self._heard_s > _STRAGGLERS_S:
            self.get_logger().warning(f"messages were lost: {self.tape.missing(list(self.topics))}")
            self._finish()
        elif not self.tape.start and self.is_ready():
            self._progress.publish(EpisodeProgress(stage="ready"))
