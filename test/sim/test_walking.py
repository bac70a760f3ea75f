import math

import numpy as np
import pytest

from dogbench.episode.action import Action
from dogbench.task.robot import JOINTS
from sim.rig import STRETCHED, drive, simulator, tilt_deg
from task.layouts import BASIC, ROBOT, person, scene, start


@pytest.mark.parametrize("arm", [None, STRETCHED])
def test_standing_dog_creeps_under_5_mm_in_10_s_and_its_feet_bear_its_weight(backend, arm):
    sim = simulator(backend)
    if arm:
        drive(sim, Action(arm_rad=arm), 2)
    before, after = sim.state, drive(sim, Action(), 10)[-1]
    assert math.dist(before.base_pose[:2], after.base_pose[:2]) < 0.005
    assert sum(after.touches.feet) / 0.02 == pytest.approx(ROBOT.mass_kg * 9.81, rel=0.01)


@pytest.mark.parametrize("twist", [(0.3, 0, 0), (1.2, 0, 0), (-0.8, 0, 0), (0, 0.5, 0), (0, 0, -1.5), (0.6, 0.2, 0.6)])
def test_dog_tracks_a_twist_and_then_comes_to_rest(backend, twist):
    sim = simulator(backend)
    measured = np.mean([state.base_twist for state in drive(sim, Action(twist), 4)[100:]], axis=0)
    assert measured[[0, 1, 5]] == pytest.approx(twist, rel=0.1, abs=0.04)
    assert drive(sim, Action(), 2.5)[-1].base_twist == pytest.approx([0] * 6, abs=0.02)


@pytest.mark.parametrize("arm", [None, STRETCHED, (1.5, 0, 0, 0, 0, 0)], ids=["stowed", "ahead", "sideways"])
@pytest.mark.parametrize("seed", range(2))
def test_extreme_twists_neither_fell_the_dog_nor_pass_its_effort_limits(backend, arm, seed):
    sim, rng, states = simulator(backend), np.random.default_rng(seed), []
    for _ in range(15):
        states += drive(sim, Action(rng.choice([-9, 0, 9], 3), arm), rng.uniform(0.2, 2))
    assert max(tilt_deg(state.base_pose) for state in states) < 20
    assert not any(state.touches.collision for state in states)
    limits = np.array([limits.effort for limits in ROBOT.joint_limits])
    assert (np.abs([state.joints[2] for state in states]) <= limits + 1e-6).all()


def test_table_stops_the_dog_and_counts_as_a_collision(backend):
    states = drive(simulator(backend, scene(robot_start_pose=start(1.5, 2))), Action((0.5, 0, 0)), 3)
    assert sum(state.touches.collision for state in states) > 20
    assert not any(state.touches.person for state in states)
    assert max(state.base_pose[0] for state in states) < 2.2


def test_running_into_a_person_is_told_apart(backend):
    states = drive(simulator(backend, scene({"visitor": person(2.6, 0)})), Action((0.5, 0, 0)), 2)
    assert sum(state.touches.person for state in states) > 1


def test_same_actions_give_the_same_trajectory_whatever_ran_before(backend):
    def walk():
        return drive(simulator(backend, BASIC), Action((0.5, 0.1, 0.8), STRETCHED, 0.02), 3)

    first = walk()
    limp = Action(joint_torques=dict.fromkeys(JOINTS, 1.0))
    drive(simulator(backend, scene({"visitor": person(2.4, 0)})), limp, 1)
    assert walk() == first
