"""Energy is scored from one sample a control period, which must not miss the work done between samples."""

from contextlib import closing

import numpy as np
import pybullet as pb
import pytest

from dogbench.agents.reference import Reference
from dogbench.episode.action import Action
from dogbench.sim.backend import STEP_S
from dogbench.sim.bullet import Bullet
from dogbench.task.task import CONTROL_PERIOD_S, Task
from sim.rig import drive, legs, observe, simulator
from task.layouts import BASIC, ROBOT


class Metered(Bullet):
    work_j = 0.0

    def step(self, motors):
        super().step(motors)
        self.work_j += STEP_S * sum(abs(joint[1] * joint[3]) for joint in pb.getJointStates(0, range(20), self.client))


def reference(sim):
    agent = Reference()
    agent.reset(Task(BASIC, ROBOT))
    return lambda period: agent.act(observe(sim, period))


def jittery_twists(sim):
    rng = np.random.default_rng(0)
    return lambda _: Action(rng.normal(0, 1, 3))


def position_steps(sim):
    stance = np.array(sim.state.joints[0][:12])
    return lambda period: Action(joint_positions=legs(stance + period // 25 % 2 * np.array([0, 0.2, -0.4] * 4)))


def torque_steps(sim):
    return lambda period: Action(joint_torques={"arm_yaw": 60 * (-1) ** (period // 10)})


@pytest.mark.parametrize(
    ("policy", "seconds", "tolerance"),
    [(reference, 13, 0.07), (jittery_twists, 6, 0.12), (position_steps, 3, 1e-6), (torque_steps, 3, 1e-6)],
)
def test_sampled_energy_matches_the_work_done_in_every_step(policy, seconds, tolerance):
    with closing(Metered()) as backend:
        sim = simulator(backend, BASIC)
        joints = np.array([state.joints for state in drive(sim, policy(sim), seconds)])
    assert np.abs(joints[:, 1] * joints[:, 2]).sum() * CONTROL_PERIOD_S == pytest.approx(backend.work_j, rel=tolerance)
