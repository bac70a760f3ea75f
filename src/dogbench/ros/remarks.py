"""Logging that cannot hold up a safety loop. ROS's own would wait for a terminal that Ctrl-S has paused."""

import os
import queue
import threading
from contextlib import suppress

_MOST_WAITING = 100
_PARTING_S = 0.3


class Remarks:
    def __init__(self, name: str) -> None:
        self._name, self._waiting = name, queue.Queue[str](_MOST_WAITING)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def _write(self) -> None:
        with suppress(OSError):
            while line := self._waiting.get():
                os.write(2, line.encode(errors="replace"))

    def say(self, text: str) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(f"[{self._name}] {text}\n")

    def close(self) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait("")
        self._writer.join(_PARTING_S)
