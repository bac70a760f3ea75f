"""One simulated episode as a source of messages. The runner and the ROS bridge both drive it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from dogbench.bags.events import encode_event, start_event
from dogbench.episode.action import Action
from dogbench.episode.episode import Event
from dogbench.episode.setup import Setup
from dogbench.runner.sensors import Message, Sensors
from dogbench.sim.backend import Backend
from dogbench.sim.onboard.instruments import Instruments
from dogbench.sim.simulator import Simulator
from dogbench.task.briefing import briefing
from dogbench.task.task import CONTROL_PERIOD_S, STATE, Task

TICK_NS = round(CONTROL_PERIOD_S * 1e9)
FIRST_STAMP_NS = 10**9  # in ROS, a stamp of zero means "no clock yet"
SETTLE_S = 0.5  # beyond the rules' time for a bottle to stand
_NO_IMU = [float("nan")] * 10


class Session:
    def __init__(
        self, backend: Backend, setup: Setup, inputs: Collection[str] = (), start_ns: int = FIRST_STAMP_NS
    ) -> None:
        assert setup.scene and setup.robot
        track, seed = setup.track or STATE, setup.seed or 0
        self.setup, self.task = setup, Task(setup.scene, setup.robot, track=track)
        self.briefing = briefing(setup.scene, setup.robot, track, seed)
        self.start_ns = self.now_ns = start_ns
        self.simulator = Simulator(backend, self.task, seed)
        self._instruments = Instruments(self.task, seed, inputs)
        self.observation = self._instruments.observe(0.0, self.simulator.state)
        self._sensors = Sensors(setup.bottles)
        self._limit_ns = start_ns + round(setup.scene.time_limit_s * 1e9)
        self._joint_level = False
        self._closing: tuple[int, str, str] | None = None

    @property
    def elapsed_s(self) -> float:
        return (self.now_ns - self.start_ns) / 1e9

    @property
    def needs_action(self) -> bool:
        return self._closing is None

    @property
    def ending(self) -> tuple[str, str] | None:
        """The cause and detail of the stop, once there is no more to simulate."""
        if self.now_ns >= self._limit_ns:
            return "timeout", ""
        return self._closing[1:] if self._closing and self.now_ns >= self._closing[0] else None

    def start(self) -> list[Message]:
        start = ("events", encode_event(start_event(self.start_ns, self.setup)))
        return [start, *self._read()]

    def _read(self) -> list[Message]:
        """On the onboard track, the IMU's topic must not give the true heading away."""
        imu = self.observation.imu
        shown = None if self.task.track == STATE else _NO_IMU if imu is None else imu.tolist()
        return self._sensors.read(self.now_ns, self.simulator.state, shown)

    def wind_down(self, cause: str, detail: str) -> None:
        """The robot holds still for long enough to settle a delivery either way, and then the episode ends."""
        until_ns = self.now_ns + round((self.setup.rules.delivery.stand_s + SETTLE_S) * 1e9)
        self._closing = self._closing or (until_ns, cause, detail)

    def step(self, action: Action) -> list[Message]:
        """The action counts only while one is needed."""
        if self._closing:
            action = Action(joint_positions={} if self._joint_level else None)
        elif action.stop:
            self.wind_down("stopped", "by the agent")
        self._joint_level = action.is_joint_level
        state = self.simulator.step(action)
        self.now_ns += TICK_NS
        self.observation = self._instruments.observe(self.elapsed_s, state)
        messages = self._read()
        messages.append(self._sensors.commands(self.now_ns, action, self.simulator.controller))
        return messages

    def mark(self, kind: str, **fields: Any) -> Message:
        return "events", encode_event(replace(Event(self.now_ns, kind), **fields))

    def stop(self, cause: str, detail: str = "") -> Message:
        ticks = (self.now_ns - self.start_ns) // TICK_NS
        counts = dict.fromkeys(self.setup.profile.bindings(self.setup.bottles), ticks + 1) | {"commands": ticks}
        del counts["events"]
        return self.mark("stop", cause=cause, detail=detail, counts=counts)
