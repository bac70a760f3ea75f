"""When a sensor with a rate of its own gives a reading."""

from dogbench.task.draws import stream


class Shutter:
    def __init__(self, seed: int, name: str, rate_hz: float, dropped: float) -> None:
        self._rate_hz, self._dropped, self._luck = rate_hz, dropped, stream(seed, f"dropped {name}")
        self.number = -1

    def opens(self, time_s: float) -> bool:
        """Whether a reading is due and is not dropped. ``number`` counts the dropped ones too."""
        due = int(time_s * self._rate_hz + 1e-6)
        if due == self.number:
            return False
        self.number = due
        return self._luck.random() >= self._dropped
