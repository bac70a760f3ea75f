import math

import numpy as np
import pybullet as pb
import pytest

from dogbench.episode.action import Action
from dogbench.task.robot import ARM, FINGERS, JOINTS
from sim.rig import STRETCHED, drive, simulator, tilt_deg
from task.layouts import GO2_PIPER

DOG = 0
PIPER_OFFSETS_RAD = np.array([0, -3.0057, 2.8310, 0, 0.0874, 0])
PIPER_LIMITS_DEG = [(-150, 150), (0, 180), (-170, 0), (-100, 100), (-70, 70), (-120, 120)]


@pytest.fixture
def sim(backend):
    return simulator(backend, robot=GO2_PIPER)


def test_compiled_model_has_the_published_masses(backend, sim):
    trunk, *links = (pb.getDynamicsInfo(DOG, link, backend.client)[0] for link in range(-1, len(JOINTS)))
    assert links[: ARM.start] == pytest.approx([0.678, 1.152, 0.154 + 0.04] * 4)
    assert trunk + sum(links[: ARM.start]) == pytest.approx(16.087)
    assert sum(links[ARM.start :]) == pytest.approx(4.2 + 0.5)


def test_compiled_model_has_the_published_lengths(backend, sim):
    states = pb.getLinkStates(DOG, range(len(JOINTS)), computeForwardKinematics=True, physicsClientId=backend.client)
    at = dict(zip(JOINTS, (state[4] for state in states), strict=True))
    lengths = {
        ("FL_hip_joint", "RL_hip_joint"): 2 * 0.1934,
        ("FL_hip_joint", "FR_hip_joint"): 2 * 0.0465,
        ("FL_hip_joint", "FL_thigh_joint"): 0.0955,
        ("FL_thigh_joint", "FL_calf_joint"): 0.213,
        ("arm_shoulder", "arm_elbow"): 0.285,
        ("arm_elbow", "arm_wrist_pitch"): 0.252,
    }
    assert {(a, b): math.dist(at[a], at[b]) for a, b in lengths} == pytest.approx(lengths, abs=1e-5)
    sole = pb.multiplyTransforms(*states[2][4:6], (0, 0, -0.213), (0, 0, 0, 1))[0][2] - 0.022
    assert sole == pytest.approx(0, abs=1e-5)


def test_compiled_model_has_the_published_limits(backend, sim):
    limits = np.array([pb.getJointInfo(DOG, joint, backend.client)[8:12] for joint in range(len(JOINTS))])
    leg = [(-1.0472, 1.0472, 23.7, 30.1), (-0.5236, 3.4907, 23.7, 30.1), (-2.7227, -0.83776, 45.43, 15.7)]
    assert limits[: ARM.start] == pytest.approx(np.array(leg * 4))
    assert limits[ARM, :2] - PIPER_OFFSETS_RAD[:, None] == pytest.approx(np.radians(PIPER_LIMITS_DEG), abs=1e-4)
    assert limits[FINGERS, 1].sum() == pytest.approx(0.1)


def test_arm_starts_in_the_pipers_zero_pose(sim):
    assert sim.state.joints[0][ARM] == pytest.approx(PIPER_OFFSETS_RAD, abs=0.011)


def test_footprint_holds_the_standing_dog(backend, sim):
    boxes = np.array([pb.getAABB(DOG, link, backend.client) for link in range(-1, len(JOINTS))])
    boxes -= sim.state.base_pose[:3]
    front_m, *others = (size for _, size in GO2_PIPER.footprint)
    assert boxes[..., 0].max() < front_m  # the rest is room for the head
    assert [-boxes[..., 0].min(), np.abs(boxes[..., 1]).max()] == pytest.approx(others, abs=0.01)


@pytest.mark.parametrize("arm", [None, STRETCHED])
def test_standing_dog_creeps_under_5_mm_in_10_s(sim, arm):
    before, after = drive(sim, Action(arm_rad=arm), 2)[-1], drive(sim, Action(), 10)[-1]
    assert math.dist(before.base_pose[:2], after.base_pose[:2]) < 0.005


@pytest.mark.parametrize("twist", [(0.1, 0, 0), (0.6, 0, 0), (-0.6, 0, 0), (0, 0.4, 0), (0, 0, -1), (0.3, 0.15, 0.5)])
def test_dog_tracks_a_twist_and_then_comes_to_rest(sim, twist):
    measured = np.mean([state.base_twist for state in drive(sim, Action(twist), 4)[100:]], axis=0)
    assert measured[:2] == pytest.approx(twist[:2], rel=0.1, abs=0.04)
    assert measured[5] == pytest.approx(twist[2], rel=0.1, abs=0.1 if twist == (0, 0.4, 0) else 0.04)
    assert drive(sim, Action(), 2.5)[-1].base_twist == pytest.approx([0] * 6, abs=0.02)


@pytest.mark.parametrize("arm", [None, STRETCHED, (1.5, 0, 0, 0, 0, 0)], ids=["stowed", "ahead", "sideways"])
def test_extreme_twists_do_not_fell_the_dog(sim, arm):
    rng, states = np.random.default_rng(0), []
    for _ in range(15):
        states += drive(sim, Action(rng.choice([-9, 0, 9], 3), arm), rng.uniform(0.2, 2))
    assert max(tilt_deg(state.base_pose) for state in states) < 20
    assert not any(state.touches.collision for state in states)
