"""Each topic's rate, gaps, clock skew and losses, for ``/diagnostics``."""

from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

_MAX_GAP_S = 0.5
_MAX_SKEW_S = 5.0


@dataclass
class TopicHealth:
    """Rate and gap are in message time, and cover the span since the last report."""

    messages: int = 0
    lost: int = 0
    _recent: int = 0
    _first_ns: int = 0
    _last_ns: int = 0
    _gap_ns: int = 0

    def begin(self) -> None:
        """The pause between episodes is no gap."""
        self._recent = self._first_ns = self._last_ns = 0

    def saw(self, t_ns: int) -> None:
        if self._last_ns:
            self._gap_ns = max(self._gap_ns, t_ns - self._last_ns)
        self.messages, self._recent = self.messages + 1, self._recent + 1
        self._first_ns, self._last_ns = self._first_ns or t_ns, t_ns

    def report(self, name: str, now_ns: int, running: bool) -> Any:
        span_s, gap_s = (self._last_ns - self._first_ns) / 1e9, self._gap_ns / 1e9
        skew_s = (now_ns - self._last_ns) / 1e9 if self._last_ns else 0.0
        faults = {
            f"{self.lost} messages were lost": self.lost,
            f"a gap of {gap_s:.2f} s": running and gap_s > _MAX_GAP_S,
            f"its last stamp is {skew_s:.1f} s behind the clock": running and abs(skew_s) > _MAX_SKEW_S,
            "silent": running and not self.messages,
        }
        found = [fault for fault, holds in faults.items() if holds]
        level = DiagnosticStatus.ERROR if self.lost else DiagnosticStatus.WARN if found else DiagnosticStatus.OK
        figures = {
            "messages": self.messages,
            "rate_hz": round((self._recent - 1) / span_s, 1) if span_s > 0 else 0.0,
            "longest_gap_s": round(gap_s, 3),
            "clock_skew_s": round(skew_s, 3),
            "lost": self.lost,
        }
        self._recent = self._first_ns = self._gap_ns = 0
        values = [KeyValue(key=key, value=str(value)) for key, value in figures.items()]
        return DiagnosticStatus(
            level=level, name=name, message="; ".join(found) or "ok", hardware_id="dogbench", values=values
        )
