import numpy as np
import pybullet as pb
import pytest

from dogbench.episode.action import Action
from sim.rig import STRETCHED, drive, simulator
from task.layouts import person, scene, start


def among(backend, x, y, path, **more):
    return simulator(backend, scene({"walker": person(x, y) | {"path": path, **more}}, robot_start_pose=start(0, -40)))


def test_walker_goes_along_the_path_and_back_at_its_speed(backend):
    sim = among(backend, 5, -40, [[6, -40], [6, -40], [6, -39]], speed_m_s=1.0)
    assert sim.state.people == [(5, -40, 0, 0)]
    states = drive(sim, Action(), 4.5)
    expected = [(5.5, -40, 1, 0), (6, -39.5, 0, 1), (6, -39.5, 0, -1), (5.5, -40, -1, 0), (5.5, -40, 1, 0)]
    assert np.array([state.people[0] for state in states[24::50]]) == pytest.approx(np.array(expected), abs=0.03)


@pytest.mark.parametrize(("x", "arm"), [(0.0, None), (1.1, STRETCHED)], ids=["body", "arm"])
def test_walker_waits_short_of_the_robot_and_then_turns_back(backend, x, arm):
    states = drive(among(backend, x, -42.5, [[x, -37]]), Action(arm_rad=arm), 5.5)
    _, y, _, speed = np.array([state.people[0] for state in states]).T
    assert -41 < y.max() < -40.6
    assert 1 < 0.02 * np.count_nonzero(speed == 0) < 2
    assert speed[-1] == pytest.approx(-0.8)
    assert not any(state.touches.collision for state in states)


def test_robot_that_runs_into_a_walker_touches_a_person_where_they_are_now(backend):
    sim = among(backend, 2, -41, [[2, -40], [4, -40]], speed_m_s=0.3)
    states = drive(sim, Action(), 3.5) + drive(sim, Action((1.0, 0, 0)), 3.5)
    assert sum(state.touches.person for state in states) > 1


def test_object_is_shown_in_its_own_colour(backend):
    among(backend, 5, -40, [[6, -40]], colour=[0.25, 0.5, 0.75])
    bodies = range(pb.getNumBodies(backend.client))
    colours = [look[7] for body in bodies for look in pb.getVisualShapeData(body, physicsClientId=backend.client)]
    assert (0.25, 0.5, 0.75, 1.0) in colours
