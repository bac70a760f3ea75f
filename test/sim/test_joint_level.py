import math

import numpy as np
import pytest

from dogbench.episode.action import Action
from dogbench.task.robot import JOINTS, LEG_JOINTS
from sim.rig import drive, legs, simulator, tilt_deg
from task.layouts import ROBOT


def crouch(sim):
    """To thighs at 1.1 rad, over a second."""
    stance, low = np.array(sim.state.joints[0][:12]), np.array([0, 1.1, -2.2] * 4)
    return drive(sim, lambda n: Action(joint_positions=legs(stance + min(1, n / 50) * (low - stance))), 1.5)


def test_positions_make_the_dog_crouch(backend):
    assert crouch(simulator(backend))[-1].base_pose[2] == pytest.approx(0.7 * math.cos(1.1) + 0.035, abs=0.01)


def test_replayed_gait_walks_as_far(backend):
    sim, angles = simulator(backend), []
    for _ in range(150):
        sim.step(Action((0.5, 0, 0)))
        angles.append(sim.controller.setpoints[:12])
    replayed = drive(simulator(backend), lambda n: Action(joint_positions=legs(angles[n])), 3)[-1]
    assert sim.state.base_pose[0] > 1.2
    assert math.dist(replayed.base_pose[:3], sim.state.base_pose[:3]) < 0.15


def test_limp_dog_falls(backend):
    states = drive(simulator(backend), Action(joint_torques=dict.fromkeys(LEG_JOINTS, 0)), 2)
    assert states[-1].base_pose[2] < ROBOT.standing_height_m / 2
    assert states[-1].touches.collision > 0


def test_torque_feedback_holds_a_joint_against_gravity_and_is_reported(backend):
    sim, elbow = simulator(backend), JOINTS.index("arm_elbow")
    drive(sim, Action(arm_rad=(0, -1.5, 1.5, 0, 0, 0)), 1)

    def torque():
        return 40 * (1.0 - sim.state.joints[0][elbow]) - 4 * sim.state.joints[1][elbow] - 11

    drive(sim, lambda _: Action(joint_torques={"arm_elbow": torque()}), 3)
    assert sim.state.joints[0][elbow] == pytest.approx(1.0, abs=0.05)
    assert sim.state.joints[2][elbow] == pytest.approx(torque(), abs=0.1)


@pytest.mark.parametrize("field", ["joint_positions", "joint_torques"])
def test_wild_commands_stay_within_the_effort_limits(backend, field):
    rng, limits = np.random.default_rng(0), np.array([limits.effort for limits in ROBOT.joint_limits])
    wild = [Action(**{field: dict(zip(JOINTS, rng.normal(0, 1e4, 20), strict=True))}) for _ in range(20)]
    shares = np.abs([state.joints[2] for state in drive(simulator(backend), lambda n: wild[n // 5], 2)]) / limits
    assert shares.max() == pytest.approx(1, abs=1e-6)


def test_torque_drives_a_joint_no_faster_than_its_speed_limit(backend):
    states = drive(simulator(backend), Action(joint_torques={"arm_wrist_roll": 20}), 0.4)
    assert max(state.joints[1][JOINTS.index("arm_wrist_roll")] for state in states) == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("limp_s", [0, 0.1])
def test_dog_rises_without_a_leap_and_walks_when_twists_return(backend, limp_s):
    sim = simulator(backend)
    crouch(sim)
    drive(sim, Action(joint_torques=dict.fromkeys(LEG_JOINTS, 0)), limp_s)
    states = drive(sim, Action((0.5, 0, 0)), 4)
    assert max(state.base_pose[2] for state in states) < ROBOT.standing_height_m + 0.03
    assert tilt_deg(states[-1].base_pose) < 5
    assert np.mean([state.base_twist[0] for state in states[-50:]]) == pytest.approx(0.5, abs=0.05)
