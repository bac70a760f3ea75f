"""Putting a robot's stamps on this host's clock. Stamping on arrival would turn a link's stalls into jerk."""

import time
from collections.abc import Sequence

_JUMP_NS = 50_000_000
_SET_BACK_NS = 500_000_000
_SETTLING_NS = 10**9
_WINDOW_NS = 5 * 10**9
_SLEW = 0.001  # ten times a poor crystal's drift, and far too little to show as motion
_WALL_AHEAD_NS = time.time_ns() - time.monotonic_ns()


def host_ns() -> int:
    """The wall clock as it was when this process began, running on steadily even if it is set."""
    return time.monotonic_ns() + _WALL_AHEAD_NS


class ClockMap:
    """One stream's offset: the least delay of the last 5 to 10 s, which the offset follows slowly."""

    def __init__(self, wrap_ns: int = 0) -> None:
        self.offset_ns = self.latest_ns = 0
        self.period_ns = 0.0
        self._wrap_ns = wrap_ns
        self._theirs_ns: int | None = None
        self._began_ns = self._updated_ns = self._window_ns = 0
        self._least_ns = (0, 0)

    def _fit(self, newest_ns: int, now_ns: int) -> None:
        lag_ns = now_ns - newest_ns
        if self._theirs_ns is None or newest_ns < self._theirs_ns - _SET_BACK_NS or lag_ns < self.offset_ns - _JUMP_NS:
            self._began_ns, self._window_ns, self._least_ns, self._theirs_ns = now_ns, now_ns, (lag_ns, lag_ns), None
        if now_ns - self._window_ns > _WINDOW_NS:
            self._window_ns, self._least_ns = now_ns, (self._least_ns[1], lag_ns)
        self._least_ns = (self._least_ns[0], min(self._least_ns[1], lag_ns))
        error_ns = min(self._least_ns) - self.offset_ns
        if now_ns - self._began_ns > _SETTLING_NS and error_ns < _JUMP_NS:
            most_ns = round(_SLEW * min(now_ns - self._updated_ns, _JUMP_NS))
            error_ns = max(-most_ns, min(most_ns, error_ns))
        self.offset_ns, self._updated_ns = self.offset_ns + error_ns, now_ns

    def map(self, stamps_ns: Sequence[int], now_ns: int) -> list[int]:
        """Rising stamps for messages that have come since the last call; 0 for one that is repeated or out of order."""
        if not any(stamps_ns):  # unstamped, so all that is known is when they came
            span_ns, count = min(now_ns - self.latest_ns, _JUMP_NS), len(stamps_ns)
            return [self._taken(now_ns - span_ns * (count - 1 - index) // count) for index in range(count)]
        if wrap := self._wrap_ns:
            near_ns = stamps_ns[0] if self._theirs_ns is None else self._theirs_ns
            stamps_ns = [t_ns + (near_ns - t_ns + wrap // 2) // wrap * wrap for t_ns in stamps_ns]
        if stamps_ns[-1] != self._theirs_ns:  # a stamp that stands still must go stale
            self._fit(stamps_ns[-1], now_ns)
        mapped = []
        for t_ns in stamps_ns:
            at_ns = t_ns + self.offset_ns
            is_new = (self._theirs_ns is None or t_ns > self._theirs_ns) and -_JUMP_NS <= now_ns - at_ns < _WINDOW_NS
            self._theirs_ns = t_ns if is_new else self._theirs_ns
            mapped.append(self._taken(at_ns) if is_new else 0)
        return mapped

    def _taken(self, at_ns: int) -> int:
        if at_ns <= self.latest_ns:
            at_ns = self.latest_ns + 1000
        elif at_ns - self.latest_ns < _SET_BACK_NS:
            self.period_ns += (0.05 if self.period_ns else 1.0) * (at_ns - self.latest_ns - self.period_ns)
        self.latest_ns = at_ns
        return at_ns
