"""One trial on a real rig, as the events that frame it: start, marks, stop, the referee's ruling, and closed."""

from collections import Counter
from dataclasses import replace

from dogbench.bags.events import start_event
from dogbench.episode.episode import Event
from dogbench.episode.ruling import Ruling, amendments, retraction, standing
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.rig.gate import Stop
from dogbench.runner.session import SETTLE_S
from dogbench.task.files import choices
from dogbench.task.marks import MARKS

UNDO = "undo"
_STRAGGLERS_NS = 300_000_000


class Trial:
    """``outbox`` collects the events to publish."""

    def __init__(self, setup: Setup, start_ns: int) -> None:
        assert setup.scene
        self.setup, self.start_ns, self.end_ns = setup, start_ns, start_ns + round(setup.scene.time_limit_s * 1e9)
        self.phase = "running"
        self.ending: Stop | None = None
        self.outbox: list[Event] = []
        self._events: list[Event] = []
        self._counts = Counter[str]()
        self._latest_ns = start_ns
        self._say(start_event(start_ns, setup))

    def _say(self, *events: Event) -> None:
        self._events += events
        self.outbox += events

    @property
    def marks(self) -> list[Event]:
        return [event for event in standing(self._events) if event.kind in MARKS]

    def admits(self, role: str, t_ns: int) -> bool:
        """Counts the episode's messages. One that came after the stop's count would be in some records only."""
        if not self.start_ns <= t_ns <= self.end_ns:
            return True
        if self.phase == "ruling":
            return False
        self._counts[role] += 1
        self._latest_ns = max(self._latest_ns, t_ns)
        return True

    def end(self, stop: Stop, now_ns: int) -> None:
        """The record goes on for long enough to settle a delivery or a fall, as in simulation."""
        if self.phase == "running":
            settle_s = 0.0 if stop.cause == "judged" else self.setup.rules.delivery.stand_s + SETTLE_S
            self.end_ns = min(self.end_ns, max(self._latest_ns, now_ns + round(settle_s * 1e9)))
            self.phase, self.ending = "settling", stop
            # Ahead of the stop, for a recording that is cut off before it.
            self._say(Event(max(self.start_ns, min(now_ns, self.end_ns - 1)), "ending", stop.cause, stop.detail))

    def advance(self, now_ns: int) -> None:
        if self.phase == "settling" and self.ending and now_ns > self.end_ns + _STRAGGLERS_NS:
            self._say(Event(self.end_ns, "stop", self.ending.cause, self.ending.detail, counts=dict(self._counts)))
            self.phase = "ruling"

    def mark(self, mark: Event) -> str:
        """Says what was done."""
        if mark.kind == UNDO:
            if not self.marks:
                raise InputError("there is no mark to take back")
            last = self.marks[-1]
            self._say(retraction(last))
            return f"took back {last.kind}"
        if mark.kind not in MARKS:
            raise InputError(f"unknown mark {mark.kind!r}; {choices(mark.kind, [*MARKS, UNDO])}")
        if mark.bottle >= self.setup.bottles or not 0 <= mark.impulse_n_s < 1e6:
            raise InputError(f"a mark takes a bottle below {self.setup.bottles}, and an impulse from 0 N·s")
        self._say(replace(mark, t_ns=max(self.start_ns, min(mark.t_ns, self.end_ns - 1))))
        return f"marked {mark.kind}"

    def close(self, ruling: Ruling) -> None:
        if not ruling.void and (not ruling.outcomes or ruling.collisions_n_s is None):
            raise InputError("a trial is closed with its outcome and its collisions, or voided: silence is not zero")
        self._say(*amendments(ruling, self._events), Event(max(self.start_ns, self.end_ns - 1), "closed"))
        self.phase = "closed"
