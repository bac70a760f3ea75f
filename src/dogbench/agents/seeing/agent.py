"""The agent that needs no true pose."""

from collections.abc import Iterator

import numpy as np

from dogbench.agents.seeing.belief import Belief
from dogbench.agents.seeing.careful import CarefulBody
from dogbench.agents.seeing.errand import Errand
from dogbench.agents.seeing.routes import turning_m
from dogbench.agents.seeing.stances import Stances
from dogbench.agents.seeing.travel import Travel
from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.task.task import ONBOARD, Task

_STALE_SCAN_S, _BLIND_S = 0.6, 6.0
_HEED_M = 0.7
_HOME_M = 0.15


class Seeing:
    """Maps with the lidar, finds the bottle with the camera, and delivers it, from a rough map of the tables."""

    track = ONBOARD
    inputs = ("base", "legs", "arm", "scan", "color", "depth")

    def reset(self, task: Task) -> None:
        self._task, self._belief = task, Belief(task)
        self._script: Iterator[Action] | None = None

    def act(self, observation: Observation) -> Action:
        belief, before = self._belief, self._belief.sweep
        seen = belief.update(observation)
        if self._script is None:
            self._body, self._script, self._began_s = CarefulBody(self._task, seen), self._deliver_all(), seen.time_s
        body, sweep = self._body, belief.sweep
        body.seen = seen
        if seen.time_s > max(self._began_s, min(sweep.time_s if sweep else 0.0, belief.frame_s)) + _BLIND_S:
            return Action(stop=True)
        if sweep is None or seen.time_s > sweep.time_s + _STALE_SCAN_S:
            return Action()
        if sweep is not before:
            body.near = sweep.ends[sweep.hits & (abs(sweep.ends - body.here) < turning_m(body.outline) + _HEED_M)]
        return next(self._script, None) or Action(stop=True)

    def _deliver_all(self) -> Iterator[Action]:
        """The whole episode, one action a control period. It ends early when there is nothing left to try."""
        body, scene, travel = self._body, self._task.scene, Travel(self._body, self._belief)
        for index in range(len(scene.deliveries)):
            if not (yield from Errand(self._task, index, body, self._belief, travel).run()):
                return
        if scene.success_conditions.robot_near_start:
            inward = np.exp(2j * np.pi * np.arange(12) / 12)
            home = Stances(-_HOME_M * inward, inward, np.zeros(len(inward)))
            if stance := (yield from travel.to(lambda _: home)):
                yield from travel.dock(lambda: stance, _HOME_M)
        yield from body.wait(3.0)
