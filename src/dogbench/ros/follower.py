"""A node that takes in whole episodes from the roles' topics. The evaluator and the recorder are both one."""

from functools import partial
from time import monotonic

from water_delivery.msg import EpisodeProgress

from dogbench.bags.events import decode_event
from dogbench.bags.packer import stamp_of
from dogbench.bags.tape import Tape
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, message_class, to_stamp

_PROGRESS_NS = 500_000_000
# A topic this far behind the others is taken to be silent, not late.
_SILENT_NS = 5_000_000_000
_STRAGGLERS_S = 10.0


class Follower(BenchNode):
    def __init__(self, name: str, progress_topic: str, ignoring: tuple[str, ...] = ()) -> None:
        super().__init__(name)
        self.topics = {role: topic for role, topic in self.bindings().items() if role not in ignoring}
        self.tape = Tape()
        self.stage = "ready"
        self._latest_ns = {role: 0 for role in self.topics if role not in ("events", "commands")}
        self._reported_ns, self._heard_s = 0, monotonic()
        self._progress = self.create_publisher(EpisodeProgress, progress_topic, qos.STATUS)
        for role, topic in self.topics.items():
            self.create_subscription(message_class(role), topic, partial(self._receive, role), qos.RECORDED, raw=True)
        self.every(0.1, self._tick)

    def on_message(self, role: str, t_ns: int, data: bytes) -> None:
        """Called once the tape has it."""

    def on_progress(self, up_to_ns: int) -> None:
        """Every topic has been received up to that time."""

    def on_episode(self) -> None:
        """The tape holds a whole episode, or all of it that will come."""

    def is_ready(self) -> bool:
        return self.hears(list(self.topics.values()))

    def _receive(self, role: str, data: bytes) -> None:
        if role == "events":
            is_start = decode_event(data).kind == "start"
            if is_start and self.tape.start:  # the last episode's stop or stragglers never came
                self._finish()
            elif not (is_start or self.tape.start):  # of an episode whose start this node missed
                return
        tape, t_ns = self.tape, stamp_of(data)
        tape.add(role, data)
        self.on_message(role, t_ns, data)
        self._heard_s = monotonic()
        if role in self._latest_ns:
            self._latest_ns[role] = t_ns
        if tape.start and tape.stop:
            if not tape.missing(list(self.topics)):
                self._finish()
        elif tape.start and t_ns >= self._reported_ns + _PROGRESS_NS:
            up_to_ns = max(min(self._latest_ns.values()), max(self._latest_ns.values()) - _SILENT_NS)
            if up_to_ns >= max(self._reported_ns, tape.start.t_ns) + _PROGRESS_NS:
                self.on_progress(up_to_ns)
                self._report(up_to_ns)

    def _report(self, up_to_ns: int) -> None:
        self._reported_ns, start, setup = up_to_ns, self.tape.start, self.tape.setup
        assert start and setup
        message = EpisodeProgress(seed=setup.seed or 0, stage=self.stage, elapsed_s=(up_to_ns - start.t_ns) / 1e9)
        message.time_limit_s = setup.scene.time_limit_s if setup.scene else 0.0
        message.header.stamp = to_stamp(up_to_ns)
        self._progress.publish(message)

    def _finish(self) -> None:
        self.on_episode()
        self.tape, self.stage = Tape(), "ready"
        self._tick()

    def _tick(self) -> None:
        if self.tape.start and self.tape.stop and monotonic() - self._heard_s > _STRAGGLERS_S:
            self.get_logger().warning(f"messages were lost: {self.tape.missing(list(self.topics))}")
            self._finish()
        elif not self.tape.start and self.is_ready():
            self._progress.publish(EpisodeProgress(stage="ready"))
