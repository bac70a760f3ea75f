"""What a run is to do. It uses the standard library alone, because the launch files build one too."""

from dataclasses import dataclass
from pathlib import Path

from dogbench.errors import InputError

MAX_EPISODES = 100_000
MAX_SEED = 2**53


@dataclass(frozen=True)
class Plan:
    """With no ``out``, the run gets a new folder under ``bags/``."""

    agent: str = "reference"
    scene: str = "basic"
    robot: str = "reference"
    episodes: int = 1
    seed: int = 0
    out: Path | None = None
    gui: bool = False
    agent_timeout_s: float = 10.0
    # Empty for the agent's own.
    track: str = ""
    # Each as NAME=VALUE.
    conditions: tuple[str, ...] = ()
    # In place of the scene, episodes and seed. The two after it replace what it says for each of its scenes.
    suite: str = ""
    suite_episodes: int | None = None
    suite_seed: int | None = None

    def __post_init__(self) -> None:
        if self.track not in ("", "state", "onboard"):
            raise InputError(f"track: must be state or onboard, got {self.track!r}")
        limits = {"episodes": (1, MAX_EPISODES), "seed": (0, MAX_SEED - MAX_EPISODES), "agent_timeout_s": (0.1, 86400)}
        for name, (lowest, highest) in limits.items():
            if not lowest <= getattr(self, name) <= highest:
                raise InputError(f"{name}: must be from {lowest:,} to {highest:,}, got {getattr(self, name)}")

    @property
    def conditions_line(self) -> str:
        """As one ROS parameter, with spaces only between them."""
        return " ".join("".join(text.split()) for text in self.conditions)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.episodes)
