import math
from itertools import islice

import numpy as np
import pybullet as pb
import pytest

from dogbench.episode.action import Action
from dogbench.sim.pushes import gusts, pushes, shoves
from dogbench.task.conditions import Conditions
from dogbench.task.frames import GRAVITY_M_S2
from dogbench.task.robot import JOINTS
from dogbench.task.task import CONTROL_PERIOD_S
from sim.rig import drive, simulator, tilt_deg
from task.layouts import ROBOT, ground, scene, start


def under(backend, seed=0, **conditions):
    return simulator(backend, scene(robot_start_pose=start(0, -40), conditions=conditions), seed=seed)


def first(forces, seconds):
    return np.array(list(islice(forces, round(seconds / CONTROL_PERIOD_S))))


def test_default_conditions_change_nothing(backend):
    walk = Action((0.5, 0, 0.3))
    assert drive(under(backend, 7, **Conditions().model_dump()), walk, 1) == drive(simulator(backend), walk, 1)


@pytest.mark.parametrize(("friction", "slides"), [(1.0, False), (0.1, True)])
def test_dog_slides_down_a_ramp_without_enough_friction(backend, friction, slides):
    ramp = scene({"ramp": ground("ramp", 0, -40, 6, 4, 1.2)}, robot_start_pose=start(0, -40))
    sim = simulator(backend, ramp.model_copy(update={"conditions": {"friction": friction}}))
    assert (drive(sim, Action(), 1.5)[-1].base_pose[0] < -0.1) == slides


def test_dog_cannot_get_going_on_an_icy_floor(backend):
    dry, icy = (drive(under(backend, friction=f), Action((1, 0, 0)), 1)[-1].base_pose[0] for f in (1.0, 0.02))
    assert icy < 0.11 < 0.4 < dry


def test_heavier_robot_presses_harder_on_the_floor(backend):
    feet = drive(under(backend, robot_mass=1.3), Action(), 2)[-1].touches.feet
    assert sum(feet) / CONTROL_PERIOD_S == pytest.approx(1.3 * ROBOT.mass_kg * GRAVITY_M_S2, rel=0.01)


def test_heavier_bottle_presses_harder_on_its_table(backend):
    drive(under(backend, bottle_mass=3.0), Action(), 1)
    others = [c[9] for c in pb.getContactPoints(physicsClientId=backend.client) if 0 not in c[1:3]]
    assert sum(others) == pytest.approx(3 * 0.5 * GRAVITY_M_S2, rel=0.01)


def test_weak_motors_give_less_torque_and_let_the_dog_sink(backend):
    states = drive(under(backend, motor_strength=0.1), Action(), 1)
    limits = np.array([limits.effort for limits in ROBOT.joint_limits])
    assert (np.abs([state.joints[2] for state in states]) <= 0.1 * limits + 1e-6).all()
    assert states[-1].base_pose[2] < 0.8 * ROBOT.standing_height_m
    asked = drive(under(backend, motor_strength=0.5), Action(joint_torques={"arm_yaw": 2.0}), 0.04)[-1]
    assert asked.joints[2][JOINTS.index("arm_yaw")] == pytest.approx(1.0)


@pytest.mark.parametrize(("latency_s", "periods"), [(0.0, 0), (0.02, 1), (0.085, 4)])
def test_latency_delays_an_action_by_whole_periods(backend, latency_s, periods):
    states = drive(under(backend, latency_s=latency_s), Action(gripper_m=0.0), 0.2)
    assert [state.joints[0][-1] < 0.0745 for state in states].index(True) == periods


def test_gusts_are_smooth_and_as_strong_as_asked():
    forces = first(gusts(25.0, 0), 1000)
    assert np.sqrt(np.mean(np.abs(forces) ** 2)) == pytest.approx(25, rel=0.1)
    assert np.abs(np.diff(forces)).max() < 4


def test_shoves_have_their_impulse_and_their_interval():
    forces = np.abs(first(shoves(12.0, 3.0, 0), 600))
    count = np.count_nonzero(np.diff(forces) > 1)
    assert count == pytest.approx(200, rel=0.1)
    assert forces.sum() * CONTROL_PERIOD_S / count == pytest.approx(12, rel=0.01)


def test_one_condition_leaves_the_draws_of_the_others_alone():
    def forces(seed=3, **conditions):
        return first(pushes(Conditions(**conditions), seed), 30)

    wind, shoved = forces(wind_n=20), forces(shove_n_s=10)
    assert forces(wind_n=20, shove_n_s=10, friction=0.5, latency_s=0.1) == pytest.approx(wind + shoved)
    assert forces(wind_n=40, shove_every_s=1) == pytest.approx(2 * wind)
    assert forces(shove_n_s=20) == pytest.approx(2 * shoved)
    assert forces(4, wind_n=20) != pytest.approx(wind)


@pytest.mark.parametrize("condition", [{"wind_n": 40.0}, {"shove_n_s": 25.0, "shove_every_s": 2.0}])
@pytest.mark.parametrize("twist", [(0, 0, 0), (0.5, 0, 0)])
def test_pushes_move_the_dog_by_seed_but_neither_fell_it_nor_count_as_collisions(backend, condition, twist):
    states, again, other = (drive(under(backend, seed, **condition), Action(twist), 8) for seed in (1, 1, 2))
    assert states == again
    assert max(math.dist(a.base_pose[:2], b.base_pose[:2]) for a, b in zip(states, other, strict=True)) > 0.005
    assert max(tilt_deg(state.base_pose) for state in states + other) < 20
    assert not any(state.touches.collision for state in states + other)
