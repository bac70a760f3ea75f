"""What the scorer says of one episode."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Outcome = Literal[
    "delivered", "dropped", "fell", "crashed", "timeout", "stopped", "agent_error", "unjudged", "harness_error"
]
EXCLUDED: tuple[Outcome, ...] = ("unjudged", "harness_error")


@dataclass(frozen=True)
class Finding:
    """Something that happened, with the evidence for it. The time is from the episode's start."""

    time_s: float
    kind: str
    evidence: str


@dataclass(frozen=True)
class Measures:
    duration_s: float | None = None
    path_length_m: float | None = None
    ideal_path_m: float | None = None
    mean_jerk_m_s3: float | None = None
    energy_j: float | None = None
    falls: int | None = None
    collision_impulse_n_s: float | None = None
    peak_collision_force_n: float | None = None
    max_bottle_tilt_deg: float | None = None
    cost_of_transport: float | None = None
    fetch_s: float | None = None
    carry_s: float | None = None
    return_s: float | None = None


@dataclass(frozen=True)
class Result:
    """``score`` is ``None`` for an outcome that does not count."""

    seed: int | None
    outcome: Outcome
    reason: str
    score: float | None
    score_ceiling: float
    metrics: dict[str, float | None]
    measures: Measures
    events: tuple[Finding, ...]
    notes: tuple[str, ...]
    agent: str
    source: str
    scene: str | None
    robot: str | None
    rules: str
    rules_fingerprint: str
    track: str | None = None
    suite: str | None = None
    conditions: dict[str, float | bool | str] = field(default_factory=dict)

    @property
    def counts(self) -> bool:
        return self.outcome not in EXCLUDED

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"events": [asdict(event) for event in self.events], "notes": list(self.notes)}

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Result":
        known = {key: data[key] for key in Result.__dataclass_fields__ if key in data}
        known["measures"], known["notes"] = Measures(**data["measures"]), tuple(data["notes"])
        known["events"] = tuple(Finding(**event) for event in data["events"])
        return Result(**known)
