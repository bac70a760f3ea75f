"""The referee's console, apart from its terminal: keys in, calls to the driver and lines of text out."""

import math
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from dogbench.episode.setup import Setup
from dogbench.rig import questions
from dogbench.rig.keys import BACKSPACE, ENTER, ESCAPE, SPACE, keys_of
from dogbench.rig.questions import YES_OR_NO, Dialogue, Question
from dogbench.rig.trial import UNDO
from dogbench.ros.desk import Desk
from dogbench.ros.helm import GRIPPER_WARNING
from dogbench.ros.node import from_stamp

_MARKS = {"g": "grasped", "d": "delivered", "x": "dropped", "f": "fell", "c": "collision", "r": "returned", "u": UNDO}
_KEYS_BEFORE = "[a] arm  [h] stow the arm  [Enter] start  [k] correct the last trial  [q] quit"
_KEYS_DURING = "  ".join(f"[{key}] {kind}" for key, kind in _MARKS.items())
_GATES = {"armed": "bold white on red", "arming": "bold black on yellow", "disarmed": "bold white on green"}

# Text, and its style.
Line = tuple[str, str]


@lru_cache(maxsize=1)
def _setup(text: str) -> Setup:
    return Setup.model_validate_json(text)


class Console:
    def __init__(self, node: Any) -> None:
        self.desk, self.wants_to_quit = Desk(node, self._on_reply), False
        self.news = deque[Line](maxlen=5)
        self._dialogue: Dialogue[None] | None = None
        self._question: Question | None = None
        self._text, self._bottle, self._ruled = "", 0, ""

    def _on_reply(self, service: str, success: bool, message: str) -> None:
        if message == GRIPPER_WARNING:
            self._begin(self._confirming_gripper())
        elif message:
            self.news.append((message, "" if success else "bold red"))
        if service == "episode/close" and not success:
            self._ruled = ""

    def _begin(self, dialogue: Dialogue[None] | None) -> None:
        self._dialogue, self._question, self._text = dialogue, next(dialogue) if dialogue else None, ""

    def _answer(self, answer: str) -> None:
        assert self._dialogue
        try:
            self._question, self._text = self._dialogue.send(answer), ""
        except StopIteration:
            self._begin(None)

    def _arming(self) -> Dialogue[None]:
        if (yield Question("Arm? The dog will stand up.", YES_OR_NO)) == "y":
            self.desk.arm()

    def _confirming_gripper(self) -> Dialogue[None]:
        if (yield Question(f"{GRIPPER_WARNING}.", {"c": "it is clear", "n": "do not arm"})) == "c":
            self.desk.arm(gripper_is_clear=True)

    def _stowing(self) -> Dialogue[None]:
        if (yield Question("Stow? The arm will fold, and the gripper will let go.", YES_OR_NO)) == "y":
            self.desk.stow()

    def _closing(self, status: Any) -> Dialogue[None]:
        scene = _setup(status.setup).scene
        assert scene
        ruling = yield from questions.ruling(scene, [mark.kind for mark in status.marks])
        self._ruled = status.label
        self.desk.close_trial(ruling)

    def _correcting(self, status: Any) -> Dialogue[None]:
        scene = _setup(status.setup).scene
        assert scene
        ruling = yield from questions.ruling(scene, [])
        self.desk.correct_last(ruling, ruling.void or (yield from questions.reason("Why is it corrected?")))

    def attend(self) -> None:
        self.desk.attend()
        status = self.desk.status
        if not status or status.phase in ("running", "settling"):
            self._begin(None)
            self._ruled = self._ruled if not status else ""
        elif status.phase == "ruling" and status.label != self._ruled and not self._dialogue:
            self._begin(self._closing(status))

    def type(self, typed: str) -> None:
        status = self.desk.status
        is_text = bool(self._question and not self._question.keys and status and status.gate not in ("armed", "arming"))
        for key in keys_of(typed, is_text):
            if key == SPACE and not is_text:
                self.desk.stop()
            elif self._question:
                self._reply(self._question, key)
            elif status and status.phase in ("running", "settling"):
                self._during(status, key)
            elif key == "q":
                self.wants_to_quit = True
            elif status:
                self._before(status, key)

    def _reply(self, question: Question, key: str) -> None:
        if key == ESCAPE:
            self._begin(None)
        elif key in question.keys or (key == ENTER and not question.keys):
            self._answer(key if question.keys else self._text)
        elif not question.keys:
            self._text = self._text[:-1] if key == BACKSPACE else self._text + key * key.isprintable()

    def _during(self, status: Any, key: str) -> None:
        if key in _MARKS:
            self.desk.mark(_MARKS[key], self._bottle)
        elif key in "12345678"[: _setup(status.setup).bottles]:
            self._bottle = int(key) - 1

    def _before(self, status: Any, key: str) -> None:
        if key == "a":
            self._begin(self._arming())
        elif key == "h":
            self._begin(self._stowing())
        elif key == ENTER:
            self._bottle = 0
            self.desk.go()
        elif key == "k" and status.setup:
            if status.gate in ("armed", "arming"):
                self.desk.stop()  # the space bar is about to be a letter
            self._begin(self._correcting(status))

    def _trial(self, status: Any) -> Iterator[Line]:
        setup = _setup(status.setup)
        assert setup.scene
        yield f"{status.label}: seed {status.seed}, agent {setup.agent}, scene {setup.scene.scene_id}", "bold"
        yield from ((f"  {place}", "") for place in status.placing)
        if status.phase != "offered":
            state = "running" if status.phase == "running" else f"ended: {status.ending}"
            yield f"  {status.elapsed_s:.0f} of {setup.scene.time_limit_s:g} s, {state}", ""
            for mark in status.marks[-5:]:
                at_s = from_stamp(mark.header.stamp) / 1e9
                yield f"  {at_s:5.1f} s  {mark.kind}" + f" (bottle {mark.bottle + 1})" * (setup.bottles > 1), "cyan"

    def lines(self) -> Iterator[Line]:
        if not (status := self.desk.status):
            yield " NO DRIVER ", "bold white on blue"
            yield "Waiting for dog_driver: is the launch running, in this ROS domain and namespace?", ""
            yield from self.news
            yield "[q] quit", "dim"
            return
        vitals = (("battery {:.0f}%", status.battery_percent), ("hottest motor {:.0f} °C", status.hottest_motor_c))
        figures = "   ".join(words.format(value) for words, value in vitals if not math.isnan(value))
        yield f" {status.gate.upper()}   {figures} ", _GATES.get(status.gate, "bold white on blue")
        if status.stop_reason:
            yield f"Stopped: {status.stop_reason}", "yellow"
        yield "", ""
        yield from self._trial(status) if status.setup else [("No trial is on offer.", "")]
        hindered = "arm" if status.gate == "disarmed" else "start"
        yield from ((f"Cannot {hindered}: {obstacle}", "yellow") for obstacle in status.obstacles)
        yield "", ""
        yield from self.news
        yield "", ""
        if self._question:
            yield f"{self._question}{self._text}{'_' * (not self._question.keys)}", "bold"
        elif status.phase in ("running", "settling"):
            bottles = _setup(status.setup).bottles
            yield _KEYS_DURING + f"  [1-{bottles}] bottle, now {self._bottle + 1}" * (bottles > 1), "dim"
        else:
            yield _KEYS_BEFORE, "dim"
        yield (
            "[Space] end the trial; it does NOT stop the robot" if status.gate == "observing" else "[Space] STOP",
            "bold",
        )
