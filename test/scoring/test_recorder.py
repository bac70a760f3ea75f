"""The score must not depend on the recorder's rate or noise."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.interpolate import CubicSpline, interp1d

import synthetic as syn
from dogbench.agents.reference import Reference
from dogbench.episode.episode import Contacts, Episode, Joints, Poses
from dogbench.runner.session import Session
from dogbench.scoring.score import score
from dogbench.sim.backend import STEP_S, Touches
from dogbench.sim.bullet import Bullet
from dogbench.task.robot import JOINTS
from dogbench.task.task import vary

RATES_HZ = (50, 100, 500)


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
            session.step(agent.act(session.observe()))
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


def spread(recordings):
    """The widest range of scores over the recordings with and without noise, in three draws of it."""
    recordings = list(recordings)
    clean = [score(each) for each in recordings]
    draws = [clean + [score(syn.noisy(each, seed=seed)) for each in recordings] for seed in range(3)]
    assert all(
        result.outcome == "delivered" and result.score == result.score_ceiling for draw in draws for result in draw
    )
    return max(np.ptp([result.score for result in draw]) for draw in draws)


@pytest.mark.parametrize("amplitude_m", [0.002, 0.004, 0.007])
def test_synthetic_trot_scores_alike_at_any_rate_and_with_noise(amplitude_m):
    base = syn.trotting(syn.through(*syn.WALK), amplitude_m)
    assert spread(syn.episode(base=base, rate_hz=rate_hz) for rate_hz in RATES_HZ) < 0.005


@pytest.mark.parametrize("seed", [0, 1])
def test_simulated_delivery_scores_alike_at_any_rate_and_with_noise(seed):
    assert spread(recorded(seed, rate_hz) for rate_hz in RATES_HZ) < 0.005


@pytest.mark.parametrize("rate_hz", [20, *RATES_HZ])
def test_still_robot_with_noise_walks_under_a_centimetre_a_minute(rate_hz):
    result = score(syn.noisy(syn.idle(end_s=60, rate_hz=rate_hz)))
    assert result.measures.path_length_m < 0.01
    assert (result.score, result.measures.falls) == (0, 0)


def test_uneven_sampling_changes_little():
    fine = syn.episode(base=syn.trotting(syn.through(*syn.WALK)), rate_hz=500)
    kept = np.random.default_rng(0).random(len(fine.base)) < 0.4
    assert score(replace(fine, base=fine.base.rows(kept))).score == pytest.approx(score(fine).score, abs=0.002)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_noise_does_not_bias_the_jerk_of_a_trot(rate_hz):
    clean = recorded(0, rate_hz)
    jerks = [score(syn.noisy(clean, seed=seed)).measures.mean_jerk_m_s3 for seed in range(20)]
    assert np.mean(jerks) == pytest.approx(score(clean).measures.mean_jerk_m_s3, abs=0.8)
