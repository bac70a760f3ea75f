"""The benchmark's own episode loop behind Gymnasium's interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from dogbench.agents.needs import Needs
from dogbench.agents.spaces import LARGEST, VELOCITY, Arrays, Codec
from dogbench.errors import InputError
from dogbench.gym.reward import SCORE_WEIGHT, Shaping
from dogbench.runner.episode import Play
from dogbench.runner.worker import open_backend
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.task.files import choices
from dogbench.task.task import CONTROL_PERIOD_S, STATE

# Far from the suites' seeds, so that training does not meet them by chance.
_TRAINING_SEEDS = (2**32, 2**52)
_PICTURE = (480, 360)


def _box(name: str, sample: Any) -> spaces.Box:
    if sample.dtype == np.uint8:
        return spaces.Box(0, 255, sample.shape, np.uint8)
    return spaces.Box(-LARGEST if name == "state" else 0.0, LARGEST, sample.shape, np.float32)


def _option(name: str, value: object) -> str:
    value = np.asarray(value).tolist()
    if not isinstance(value, list):
        return f"{name}={value}"
    is_range = all(isinstance(end, int | float) and not isinstance(end, bool) for end in value)
    return f"{name}={('..' if is_range else ',').join(map(str, value))}"


class Delivery(gymnasium.Env[Arrays, Any]):
    """``reset(seed=S)`` is the episode of ``dogbench run --seed S``, and ``options={"bag": PATH}`` records it."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": round(1 / CONTROL_PERIOD_S)}  # type: ignore[misc]

    def __init__(
        self,
        scene: str | Path = Plan.scene,
        robot: str | Path = Plan.robot,
        track: str = STATE,
        level: str = VELOCITY,
        inputs: Sequence[str] | None = None,
        conditions: Mapping[str, object] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(conditions or {}, Mapping):
            raise InputError(f'conditions: must map names to values, as in {{"friction": 0.5}}; got {conditions!r}')
        options = tuple(_option(*condition) for condition in (conditions or {}).items())
        self._setups = Setups.of(Plan("gymnasium", str(scene), str(robot), track=track, conditions=options))
        needs = Needs.named(inputs)
        self._level, self._inputs, self.render_mode = level, needs.inputs_on(needs.track_given(track)), render_mode
        self.observation_space: spaces.Space[Any]
        self._backend = open_backend(gui=False)
        self._begin(0, None)
        sample, self._is_over = self.codec.observation(self.play.session.observation), True
        if isinstance(sample, dict):
            self.observation_space = spaces.Dict({name: _box(name, part) for name, part in sample.items()})
        else:
            self.observation_space = _box("state", sample)
        self.action_space = spaces.Box(-1, 1, (self.codec.action_size,), np.float32)

    def _begin(self, seed: int, bag: Path | None) -> None:
        self.play = Play(self._backend, self._setups.for_seed(seed), self._inputs, bag)
        session = self.play.session
        self.codec = Codec(session.briefing, self._level, self._inputs)
        self._shaping, self._is_over = Shaping(session.task, session.simulator.state), False

    def _abandon(self) -> None:
        """A recording must not be left without its stop."""
        if self.play.is_recording:
            self.play.finish("stopped", "by a reset")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        for key in options.keys() - {"bag"}:
            raise InputError(f"options: unknown key {key!r}; {choices(key, ['bag'])}")
        if bag := options.get("bag") and Path(options["bag"]):
            if bag.exists():
                raise InputError(f"{bag}: exists already, and a bag is never overwritten; give each episode its own")
            bag.parent.mkdir(parents=True, exist_ok=True)
        self._abandon()
        seed = int(self.np_random.integers(*_TRAINING_SEEDS)) if seed is None else seed
        self._begin(seed, bag or None)
        return self.codec.observation(self.play.session.observation), {"seed": seed}

    def step(self, action: Any) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if self._is_over:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset()")
        session, ending = self.play.session, self.play.step(self.codec.action(action))
        seen, reward = self.codec.observation(session.observation), self._shaping.reward(session.simulator.state)
        if not ending:
            return seen, reward, False, False, {}
        result, self._is_over, is_late = self.play.finish(*ending), True, ending[0] == "timeout"
        info = {"result": result, "is_success": result.outcome == "delivered"}
        return seen, reward + SCORE_WEIGHT * (result.score or 0.0), not is_late, is_late, info

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        from dogbench.sim.optics.picture import picture

        return picture(self.play.session.task, self.play.session.simulator.state, *_PICTURE, "follow")

    def close(self) -> None:
        self._abandon()
        self._backend.close()
