"""All that is needed, besides the recorded data, to score an episode. A bag carries it in the start event."""

from typing import Literal

from pydantic import Field

from dogbench.task.files import Model
from dogbench.task.profile import Profile
from dogbench.task.robot import Robot
from dogbench.task.rules import Rules
from dogbench.task.scene import Scene

FORMAT = 1
Source = Literal["sim", "real", "emulated", "unknown"]


class Setup(Model):
    format: int = FORMAT
    rules: Rules
    profile: Profile
    scene: Scene | None = None
    robot: Robot | None = None
    seed: int | None = None
    agent: str = "unknown"
    track: Literal["state", "onboard"] | None = None
    suite: str | None = None
    # The suite's name for the scene. It may give a condition away, so the scene keeps its own for the agent.
    part: str | None = None
    source: Source = "unknown"
    versions: dict[str, str] = Field(default_factory=dict)
    # Of a live rig, the profile by which its driver read and commanded it. Such an episode ends with a referee's word.
    rig: Profile | None = None
    # Of a copy made for replay: what was amiss with the bag that it came from, and which roles had lost messages.
    notes: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()

    @property
    def bottles(self) -> int:
        return len(self.scene.deliveries) if self.scene else 1
