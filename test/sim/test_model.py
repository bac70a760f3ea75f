import numpy as np
import pybullet as pb
import pytest

from dogbench.sim.gait import Trot
from dogbench.task.robot import JOINTS, LEGS
from sim.rig import simulator
from task.layouts import ROBOT

DOG = 0


def test_compiled_model_has_the_files_mass_joints_and_limits(backend):
    simulator(backend)
    joints = [pb.getJointInfo(DOG, joint, backend.client) for joint in range(pb.getNumJoints(DOG, backend.client))]
    assert [joint[1].decode() for joint in joints] == list(JOINTS)
    assert [joint[2] for joint in joints] == [pb.JOINT_REVOLUTE] * (12 + 6) + [pb.JOINT_PRISMATIC] * 2
    expected = [
        (*limits, torque, speed)
        for limb in [ROBOT.legs] * 4 + [ROBOT.arm]
        for limits, torque, speed in zip(limb.ranges_rad, limb.torque_limits_n_m, limb.speed_limits_rad_s, strict=True)
    ]
    assert [joint[8:12] for joint in joints] == expected + [(0, 0.075, 40, 0.125)] * 2
    mass_kg = sum(pb.getDynamicsInfo(DOG, link, backend.client)[0] for link in range(-1, len(joints)))
    assert [mass_kg, ROBOT.mass_kg] == pytest.approx([45, 45])


def test_footprint_is_within_3_cm_of_the_standing_dogs_extent(backend):
    start = simulator(backend).state.base_pose[:3]
    boxes = np.array([pb.getAABB(DOG, link, backend.client) for link in range(-1, len(JOINTS))]) - start
    extent = [boxes[..., 0].max(), -boxes[..., 0].min(), np.abs(boxes[..., 1]).max()]
    assert extent == pytest.approx([size for _, size in ROBOT.footprint], abs=0.03)


def test_gait_puts_feet_where_pybullets_forward_kinematics_finds_them(backend):
    sim, trot, rng = simulator(backend), Trot(ROBOT), np.random.default_rng(0)
    for leg in list(range(len(LEGS))) * 10:
        x, y, depth = rng.uniform([-0.2, -0.12, 0.3], [0.2, 0.12, 0.55])
        x, y = x + (0.3 if leg < 2 else -0.3), y + (-0.18 if leg % 2 else 0.18)
        for joint, angle in enumerate(trot._angles(leg, complex(x, y), depth), 3 * leg):
            pb.resetJointState(DOG, joint, angle, physicsClientId=backend.client)
        knee = pb.getLinkState(DOG, 3 * leg + 2, computeForwardKinematics=True, physicsClientId=backend.client)[4:6]
        foot, _ = pb.multiplyTransforms(*knee, (0, 0, -ROBOT.legs.lengths_m[2]), (0, 0, 0, 1))
        assert np.subtract(foot, sim.state.base_pose[:3]) == pytest.approx([x, y, -depth], abs=1e-5)
