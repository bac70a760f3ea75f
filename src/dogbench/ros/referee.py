"""The ``referee`` node: the console on a terminal. While it runs, it is the operator's heartbeat."""

import os
import select
import sys
import termios
import tty
from time import monotonic, sleep

import rich.console
from rich.live import Live
from rich.text import Text
from water_delivery.msg import EpisodeResult

from dogbench.errors import InputError
from dogbench.ros import qos
from dogbench.ros.console import Console, Line
from dogbench.ros.node import BenchNode, run_node
from dogbench.ros.tap import Tap
from dogbench.runs.terminal import plain

_PERIOD_S, _PARTING_S = 0.01, 0.2
_DRAWING_S = 0.05
_REMOTE_SHELL = "This console runs over ssh: a lost link will not stop its heartbeat. Run it on the computer at hand."


class Referee(BenchNode):
    def __init__(self) -> None:
        super().__init__("referee")
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise InputError("the referee's console needs a terminal, for its stop key")
        self._console, self._results = Console(self), Tap(self, EpisodeResult, "episode/result", qos.LATCHED)
        self._warnings: list[Line] = [(_REMOTE_SHELL, "bold red")] * ("SSH_CONNECTION" in os.environ)
        self._drawn: list[Line] = []
        self._drawn_s = 0.0
        self._terminal = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin)
        self._screen = Live(console=rich.console.Console(), screen=True, auto_refresh=False)
        self._screen.start()
        self.every(_PERIOD_S, self._attend)

    def _attend(self) -> None:
        console = self._console
        if select.select([sys.stdin], [], [], 0)[0]:
            typed = os.read(sys.stdin.fileno(), 4096)
            console.type(typed.decode(errors="replace"))
            self.finished = console.wants_to_quit or not typed
        console.attend()
        for result in self._results.drain():
            console.news.append(
                (f"seed {result.seed}: {result.outcome}, score {result.score:.3f}: {result.reason}", "green")
            )
        if monotonic() - self._drawn_s > _DRAWING_S:
            self._drawn_s, lines = monotonic(), [*self._warnings, *console.lines()]
            if lines != self._drawn:
                self._drawn = lines
                self._screen.update(Text("\n").join(Text(plain(text), style) for text, style in lines), refresh=True)

    def close(self) -> None:
        status = self._console.desk.status
        if status and status.gate in ("armed", "arming"):
            self._console.desk.stop()
            sleep(_PARTING_S)
        try:
            self._screen.stop()
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, self._terminal)
        except termios.error:  # the terminal is gone
            return
        print(*(plain(text) for text, _ in self._console.news), sep="\n")


if __name__ == "__main__":
    run_node(Referee)
