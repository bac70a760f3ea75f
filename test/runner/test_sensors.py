from dataclasses import astuple

import numpy as np
import pytest

from dogbench.bags.definitions import type_of, typestore
from dogbench.episode.action import Action, checked
from dogbench.runner.session import Session
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.sim.bullet import Bullet
from dogbench.task.robot import JOINTS


@pytest.fixture
def session():
    backend = Bullet()
    yield Session(backend, Setups.of(Plan()).for_seed(3))
    backend.close()


def after(session, action, ticks):
    """The last messages, as rosbags decodes them."""
    for _ in range(ticks):
        messages = session.step(checked(action))
    return {role: typestore().deserialize_cdr(data, type_of(role)) for role, data in messages}


def test_standing_dog_feels_gravity_and_its_own_weight(session):
    seen = after(session, Action(), 50)
    assert astuple(seen["imu"].linear_acceleration)[:3] == pytest.approx((0, 0, 9.81), abs=0.1)
    assert seen["contacts"].foot_impulse_n_s.sum() == pytest.approx(45 * 9.81 * 0.02, rel=0.02)
    assert seen["contacts"].collision_impulse_n_s == 0
    assert (seen["base"].header.stamp.sec, seen["base"].header.stamp.nanosec) == (2, 0)
    assert (seen["base"].header.frame_id, seen["base"].child_frame_id) == ("map", "base_link")


def test_messages_say_what_the_agent_observes(session):
    seen, observation = after(session, Action(twist=(0.4, 0, 0.3)), 40), session.observation
    assert seen["joints"].name == list(JOINTS)
    assert seen["joints"].effort.tolist() == observation.joint_efforts.tolist()
    assert list(astuple(seen["base"].twist.twist.linear)[:3]) == observation.base_velocity_m_s.tolist()
    assert list(astuple(seen["bottle"].pose.position)[:3]) == observation.bottle_positions_m[0].tolist()


def test_commands_show_what_was_asked_and_what_the_limits_left(session):
    commands = after(session, Action(twist=(9, 0, 0), gripper_m=1.0), 1)["commands"]
    assert (commands.requested.twist[0], commands.requested.gripper_m) == (9, 1)
    assert (0 < commands.applied.twist[0] < 0.1, commands.applied.gripper_m) == (True, 0.15)
    commands = after(session, Action(joint_torques={"arm_yaw": 1000}), 1)["commands"]
    assert (np.nanmax(commands.requested.joint_torques), np.nanmax(commands.applied.joint_torques)) == (1000, 60)


def test_stop_from_outside_holds_the_robot_still_and_cannot_be_put_off(session):
    session.wind_down("judged", "")
    while not session.ending:
        session.wind_down("stopped", "again")
        session.step(checked(Action(twist=(1, 0, 0))))
    assert (session.ending, session.elapsed_s, session.simulator.controller.twist) == (("judged", ""), 1.5, (0, 0, 0))


def test_agent_that_stops_leaves_time_to_confirm_a_delivery(session):
    session.step(checked(Action(stop=True)))
    while not session.ending:
        session.step(Action())
    assert (session.ending[0], session.elapsed_s) == ("stopped", 1.5)
