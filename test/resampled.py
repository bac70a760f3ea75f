"""A simulated delivery as recorders of any rate would have seen it."""

from contextlib import closing
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline, interp1d

import synthetic as syn
from dogbench.agents.reference import Reference
from dogbench.episode.episode import Contacts, Episode, Joints, Poses
from dogbench.runner.session import Session
from dogbench.sim.backend import STEP_S, Touches
from dogbench.sim.bullet import Bullet
from dogbench.task.robot import JOINTS
from dogbench.task.variation import vary


class Logged(Bullet):
    """The real simulator, read after every physics step instead of once a control period."""

    def build(self, task, joint_positions):
        super().build(task, joint_positions)
        self.states, self._reported = [super().read()], 0

    def step(self, motors):
        super().step(motors)
        self.states.append(super().read())

    def read(self):
        touches = [state.touches for state in self.states[self._reported :]]
        self._reported = len(self.states)
        summed = Touches(*(np.sum(column, axis=0).tolist() for column in zip(*touches, strict=True)))
        return self.states[-1]._replace(touches=summed)


@cache
def simulated(seed):
    basic, agent = syn.setup(), Reference()
    setup = syn.setup(scene=vary(basic.scene, basic.robot, seed))
    with closing(Logged()) as backend:
        session = Session(backend, setup)
        agent.reset(session.task)
        while not session.ending and session.elapsed_s < 40:
            session.step(agent.act(session.observation))
        return setup, backend.states


def recorded(seed, rate_hz):
    """Between physics steps, poses follow a spline and joints keep the step's values."""
    setup, states = simulated(seed)
    t = np.arange(len(states)) * STEP_S
    t_ns = syn.stamps(t[-1] - STEP_S, rate_hz)
    at = t_ns / 1e9

    def poses(rows):
        values = CubicSpline(t, rows)(at)
        return Poses(t_ns, values[:, :3], values[:, 3:])

    def impulses(name):
        total = interp1d(t, np.cumsum([getattr(state.touches, name) for state in states], axis=0), axis=0)(at)
        return np.diff(total, axis=0, prepend=total[:1])

    joints = np.array([state.joints for state in states])[np.searchsorted(t, at - 1e-9)]
    return Episode(
        setup,
        base=poses([state.base_pose for state in states]),
        joints=(Joints(t_ns, *joints.transpose(1, 0, 2), JOINTS),),
        contacts=Contacts(t_ns, *map(impulses, Touches._fields)),
        bottles={0: poses([state.bottles[0] for state in states])},
    )
