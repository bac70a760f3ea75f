"""Leading the operator through a survey's steps, line by line, so that it works in a pipe as at a keyboard."""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.rig.survey.fit import Fit, fit
from dogbench.rig.survey.points import MisfitError, Points, Reading, check_moved, figures_of
from dogbench.rig.survey.steps import START, Step
from dogbench.runs.terminal import line, table

HELP = "At any step: `back` redoes the last one, `redo 3 4` redoes those, and `quit` leaves with the points kept."


def _show(found: Fit) -> None:
    line()
    rows = [(r.what, f"{r.value:.1f} {r.unit}", f"{r.limit:g} {r.unit}") for r in found.residuals]
    table(("fit", "residual", "limit"), rows, ("residual", "limit"))
    line()
    for name, top in found.room.tables.items():
        size = f"{top.length_m:.3f} by {top.depth_m:.3f} m, {top.height_m:.3f} m high"
        line(f"{name}: {size}, centred at ({top.centre.real:.3f}, {top.centre.imag:.3f})")
    start, (xs, ys) = found.room.marks[START], found.room.bounds
    line(f"start: ({start.real:.3f}, {start.imag:.3f}), facing {math.degrees(found.room.heading_rad):.0f}°")
    line(f"bounds: x from {xs[0]:.2f} to {xs[1]:.2f}, y from {ys[0]:.2f} to {ys[1]:.2f}")
    for role, mount in found.markers.items():
        line(f"{role}: its centre is {1000 * math.hypot(*mount.position):.0f} mm from its markers' origin")
    for note in found.notes:
        line(note)


class Guide:
    """``read`` takes a body's pose by its role. A point stays in the file until a better one has been taken."""

    def __init__(
        self, steps: Sequence[Step], points: Points, folder: Path, read: Callable[[str], Reading] | None
    ) -> None:
        self._steps, self._points, self._folder, self._read = steps, points, folder, read
        self._due = [index for index, step in enumerate(steps) if not points.has(step)]
        self._last = (self._due[0] if self._due else len(steps)) - 1

    def _answer(self, question: str) -> str | None:
        """``None`` at the end of the input."""
        line(question)
        sys.stdout.flush()
        typed = sys.stdin.buffer.readline().decode(errors="replace") if sys.stdin else ""
        return typed.strip().lower() if typed else None

    def _obeyed(self, answer: str | None) -> bool:
        """Whether it was a command."""
        if answer in (None, "q", "quit"):
            raise EOFError
        verb, *numbers = str(answer).replace(",", " ").split() or [""]
        if verb not in ("b", "back", "r", "redo"):
            return False
        valid = [str(index + 1) for index, step in enumerate(self._steps) if self._points.has(step)]
        numbers = [str(self._last + 1)] if verb.startswith("b") else numbers
        if not numbers or not set(numbers) <= set(valid):
            raise InputError(f"the steps that can be redone are: {' '.join(valid) or 'none yet'}")
        self._due = list(dict.fromkeys([*(int(number) - 1 for number in numbers), *self._due]))
        self._last = self._due[0] - 1
        return True

    def _take(self, step: Step, answer: str) -> str:
        if not (step.body and self._read):
            self._points.figures[step.key] = figures_of(step, answer)
            return "taken"
        if answer:
            raise InputError(f"press Enter alone to take the point. {HELP}")
        reading, readings = self._read(step.body), self._points.readings
        # Against the step before alone: when tables were mixed up, others hold the very points that are now redone.
        before = [other.key for other in self._steps[: self._steps.index(step)] if other.body == step.body]
        check_moved(reading, {key: readings[key] for key in before[-1:] if key in readings})
        readings[step.key] = reading
        return f"taken, with {1000 * reading.noise_m:.1f} mm of noise"

    def _step(self, index: int) -> None:
        step = self._steps[index]
        how = "Then press Enter." if step.body else f"Type: {' '.join(step.figures)}"
        answer = self._answer(f"[{index + 1}/{len(self._steps)}] {step.prompt} {how}")
        if not self._obeyed(answer):
            outcome = self._take(step, answer or "")
            self._points.save(self._folder)
            self._last = self._due.pop(0)
            line(f"  {outcome}")

    def _review(self, setup: Setup) -> Fit | None:
        """The fit, once the operator has accepted it. The end of the input accepts it too."""
        keys = {step.key for step in self._steps}
        readings = {key: reading for key, reading in self._points.readings.items() if key in keys}
        try:
            found = fit(self._points.model_copy(update={"readings": readings}), setup)
        except MisfitError as misfit:
            doubted = " ".join(str(index + 1) for index, step in enumerate(self._steps) if step.key in misfit.keys)
            line(f"The points do not fit: {misfit}.")
            self._obeyed(self._answer(f"Type `redo {doubted}`, or fewer of these, or `quit`."))
            return None
        _show(found)
        if answer := self._answer("Press Enter to write the files, or `redo` a step."):
            self._obeyed(answer)
            return None
        return found

    def run(self, setup: Setup) -> Fit:
        """Raises ``EOFError`` if the operator leaves first."""
        if taken := len(self._steps) - len(self._due):
            line(f"Going on from the {taken} points in {self._folder}; the tracker and the room must be as they were.")
        while True:
            try:
                if self._due:
                    self._step(self._due[0])
                elif found := self._review(setup):
                    return found
            except InputError as error:
                line(f"  refused: {error}")
