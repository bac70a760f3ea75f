"""What an agent's class says of its track and its inputs."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from dogbench.errors import InputError
from dogbench.task.files import choices
from dogbench.task.task import ONBOARD, STATE, TRACKS

SENSORS = ("scan", "color", "depth")
INPUTS = ("base", "legs", "arm", "bottle", *SENSORS)
_USUAL = {STATE: ("base", "legs", "arm", "bottle"), ONBOARD: ("base", "legs", "arm", *SENSORS)}


@dataclass(frozen=True)
class Needs:
    """``None`` for what it leaves open."""

    track: str | None = None
    inputs: tuple[str, ...] | None = None

    @staticmethod
    def of(agent: type) -> "Needs":
        """A class may use either word for something else, so only what looks like ours counts."""
        track, named = getattr(agent, "track", None), getattr(agent, "inputs", None)
        if isinstance(track, str) and track not in TRACKS and get_close_matches(track.lower(), TRACKS, cutoff=0.8):
            raise InputError(f"the agent's track: unknown {track!r}; {choices(track, list(TRACKS))}")
        track = track if isinstance(track, str) and track in TRACKS else None
        words = [named] if isinstance(named, str) else named if isinstance(named, tuple | list | set) else [None]
        is_ours = all(isinstance(w, str) for w in words) and (track or not words or any(w in INPUTS for w in words))
        return Needs(track, Needs.named(words if is_ours else None).inputs)

    @staticmethod
    def named(inputs: Any) -> "Needs":
        inputs = [inputs] if isinstance(inputs, str) else inputs
        for word in inputs or ():
            if word not in INPUTS:
                raise InputError(f"the agent's inputs: unknown {word!r}; {choices(word, list(INPUTS))}")
        return Needs(inputs=None if inputs is None else tuple(inputs))

    def track_given(self, asked: str) -> str:
        """The track to run on, when the user asks for that one or for none."""
        track = asked or self.track or STATE
        if track == ONBOARD and (self.track == STATE or "bottle" in (self.inputs or ())):
            raise InputError("track: this agent needs true poses, which the onboard track does not give; try `seeing`")
        return track

    def inputs_on(self, track: str) -> tuple[str, ...]:
        return _USUAL[track] if self.inputs is None else self.inputs
