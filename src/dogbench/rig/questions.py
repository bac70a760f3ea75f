"""What the referee is asked before a trial is closed. No answer is assumed, since silence is not zero."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from dogbench.episode.ruling import Ruling
from dogbench.task.scene import Scene

T = TypeVar("T")
_OUTCOMES = {"d": "delivered", "x": "dropped", "g": "grasped", "n": "never_grasped"}
_WORDS = {"d": "delivered", "x": "dropped", "g": "grasped, not delivered", "n": "never grasped", "v": "void the trial"}
_COUNTS = dict.fromkeys("0123456789", "")
YES_OR_NO = {"y": "yes", "n": "no"}


@dataclass(frozen=True)
class Question:
    """Answered by one of ``keys``, or by a line of text if there are none."""

    prompt: str
    keys: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        offered = "  ".join(f"[{key}] {words}" for key, words in self.keys.items() if words)
        return f"{self.prompt}  {offered or '[0-9]' * bool(self.keys)}"


Dialogue = Generator[Question, str, T]


def reason(prompt: str) -> Dialogue[str]:
    while not (text := (yield Question(prompt)).strip()):
        pass
    return text


def _impulse_n_s(number: int) -> Dialogue[float]:
    prompt = f"Collision {number}: its impulse in N·s, about mass times the speed lost? Nothing leaves it unscored."
    while text := (yield Question(prompt)).strip():
        try:
            if 0 < (impulse := float(text.replace(",", "."))) < math.inf:
                return impulse
        except ValueError:
            pass
        prompt = f"Collision {number}: a plain number above 0, such as 5, or nothing."
    return 0.0


def _answers(scene: Scene, marked: Sequence[str]) -> Dialogue[Ruling]:
    outcomes = []
    for delivery in scene.deliveries:
        if (key := (yield Question(f"What became of {delivery.bottle}?", _WORDS))) == "v":
            return Ruling(void=(yield from reason("Why is the trial void?")))
        outcomes.append(_OUTCOMES[key])
    hits = []
    for number in range(int((yield Question(f"How many collisions? {marked.count('collision')} marked.", _COUNTS)))):
        hits.append((yield from _impulse_n_s(number + 1)))
    falls = int((yield Question(f"How many falls? {marked.count('fell')} marked.", _COUNTS)))
    returned = None
    if scene.success_conditions.robot_near_start:
        returned = (yield Question("Did the robot come back to its start?", YES_OR_NO)) == "y"
    return Ruling(tuple(outcomes), tuple(hits), falls, returned)


def _in_words(ruling: Ruling) -> str:
    if ruling.void:
        return f"void ({ruling.void})"
    outcomes = ", ".join(outcome.replace("_", " ") for outcome in ruling.outcomes)
    return f"{outcomes}, {len(ruling.collisions_n_s or ())} collisions, {ruling.falls} falls"


def ruling(scene: Scene, marked: Sequence[str]) -> Dialogue[Ruling]:
    """``marked`` are the live marks' kinds. A key meant for a mark may land here, so the answers are confirmed."""
    while True:
        answers = yield from _answers(scene, marked)
        if (yield Question(f"Record it as: {_in_words(answers)}?", {"y": "yes", "n": "answer again"})) == "y":
            return answers
