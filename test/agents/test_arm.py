from contextlib import closing

import pybullet as pb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogbench.agents.arm import Hand, angles_of, hand_at, hand_of
from dogbench.sim.bullet import Bullet
from dogbench.task.robot import ARM
from sim.rig import observe, simulator
from task.layouts import ROBOT, scene, start


@pytest.fixture(scope="module")
def world():
    with closing(Bullet()) as backend:
        yield backend.client, simulator(backend, scene(robot_start_pose=start(1, -2, 0.8)))


@given(st.builds(Hand, st.floats(-2.5, 2.5), st.floats(0.35, 0.9), st.floats(-0.3, 0.5)))
def test_arm_kinematics_agree_with_pybullets_and_keep_the_hand_level(world, hand):
    client, sim = world
    angles = angles_of(ROBOT.arm, hand)
    for joint, angle in enumerate(angles, ARM.start):
        pb.resetJointState(0, joint, angle, physicsClientId=client)
    wrist = pb.getLinkState(0, ARM.stop - 1, computeForwardKinematics=True, physicsClientId=client)[4:6]
    jaws, quat = pb.multiplyTransforms(*wrist, (ROBOT.arm.hand_m, 0, 0), (0, 0, 0, 1))
    assert hand_at(ROBOT.arm, observe(sim, 0), jaws) == pytest.approx(hand, abs=1e-5)
    assert hand_of(ROBOT.arm, angles) == pytest.approx(hand)
    assert quat[:2] == pytest.approx((0, 0), abs=1e-5)


def test_place_beyond_reach_gives_the_stretched_arm():
    assert hand_of(ROBOT.arm, angles_of(ROBOT.arm, Hand(0.3, 5, 0))) == pytest.approx((0.3, 1.07, 0))
