import cmath
import math

import numpy as np
import pytest

from dogbench.episode.action import Action
from dogbench.sim.footholds import Footholds
from dogbench.task.frames import into_frame, wrap, yaw_of
from dogbench.task.robot import LEG_JOINTS
from dogbench.task.terrain import Terrain
from sim.rig import drive, legs, simulator, tilt_deg
from task.layouts import GO2_PIPER, ROBOT, ground, scene, start

Y = -40


def flight(kind, height_m, **more):
    """From x = 0 to 1.4, with a platform beyond."""
    return {"up": ground(kind, 0.7, Y, 1.4, 8, height_m, **more), "top": ground("platform", 3.4, Y, 4, 8, height_m)}


GROUNDS = {
    "stairs": flight("stairs", 0.48, steps=4),
    "ramp": flight("ramp", 0.42),
    "rough": {"tiles": ground("rough", 0.7, Y, 1.4, 8, 0.07)},
}


def cross(backend, objects, heading, robot=ROBOT):
    """At 0.4 m/s along a line, from 0.8 m before the flight's foot or head to as far past its other end."""
    along = cmath.rect(1, heading)
    begin = complex(0.7, Y) - 1.5 * along / abs(along.real)
    where = scene(objects, robot_start_pose=start(begin.real, begin.imag, heading))
    sim = simulator(backend, where, robot)

    def steer(_):
        pose = sim.state.base_pose
        off_m = ((complex(*pose[:2]) - begin) / along).imag
        return Action((0.4, -off_m, 3 * wrap(heading - yaw_of(pose[3:]))))

    states = drive(sim, steer, 3 / abs(along.real) / 0.4)
    x, y, z = states[-1].base_pose[:3]
    assert (x - 0.7) / along.real > 1.1
    assert z - Terrain(where).height_m(complex(x, y)) == pytest.approx(robot.standing_height_m, abs=0.03)
    assert not any(state.touches.collision for state in states)
    assert max(abs(into_frame(state.base_pose[3:], (0, 0, 1))[1]) for state in states) < math.sin(math.radians(10))


@pytest.mark.parametrize("heading", [0, 0.5, math.pi, math.pi + 0.5], ids=["up", "up askew", "down", "down askew"])
@pytest.mark.parametrize("name", GROUNDS)
def test_dog_crosses_uneven_ground_without_a_collision(backend, name, heading):
    cross(backend, GROUNDS[name], heading)


@pytest.mark.parametrize("heading", [0, math.pi])
def test_small_dog_takes_steps_of_8_cm(backend, heading):
    cross(backend, flight("stairs", 0.32, steps=4), heading, GO2_PIPER)


@pytest.mark.parametrize(("yaw", "tilt"), [(0, 16.7), (math.pi, 16.7), (math.pi / 2, 0)])
def test_dog_starts_on_a_slope_pitched_but_not_rolled_and_stands_still(backend, yaw, tilt):
    sim = simulator(backend, scene(GROUNDS["ramp"], robot_start_pose=start(0.7, Y, yaw)))
    before, after = sim.state, drive(sim, Action(), 5)[-1]
    assert before.base_pose[2] == pytest.approx(0.21 + ROBOT.standing_height_m)
    assert math.dist(before.base_pose[:3], after.base_pose[:3]) < 0.015
    assert tilt_deg(after.base_pose) == pytest.approx(tilt, abs=1.5)


def test_trunk_on_a_platform_is_on_the_ground(backend):
    sim = simulator(backend, scene(GROUNDS["ramp"], robot_start_pose=start(3, Y)))
    states = drive(sim, Action(joint_positions=legs([0.8, 2.6, -0.3] * 4), joint_torques={}), 0.5)
    states += drive(sim, Action(joint_torques=dict.fromkeys(LEG_JOINTS, 0.0)), 2)
    assert sum(state.touches.trunk_on_ground for state in states) > 1
    assert min(state.base_pose[2] for state in states) > 0.42


def test_dog_rises_from_a_crouch_on_a_platform_and_walks_on(backend):
    sim = simulator(backend, scene(GROUNDS["ramp"], robot_start_pose=start(2.5, Y)))
    drive(sim, Action(joint_positions=legs([0, 0.9, -1.8] * 4)), 1)
    x, _, z = drive(sim, Action((0.4, 0, 0)), 3)[-1].base_pose[:3]
    assert x > 3.2 and z == pytest.approx(0.42 + ROBOT.standing_height_m, abs=0.02)


def test_footholds_keep_a_foots_radius_from_the_edges_of_steps():
    footholds = Footholds(Terrain(scene(GROUNDS["stairs"])), ROBOT)
    for centimetre in range(-20, 160):
        spot = complex(centimetre / 100, Y)
        x = (spot + footholds.offset(0, spot, 1 + 0j, footholds.height_m(spot))).real
        assert min(abs(x - 0.35 * step) for step in range(4)) > ROBOT.legs.foot_radius_m
        assert abs(x - spot.real) < 0.09


def test_changing_twists_do_not_set_the_dog_rocking_on_a_platform(backend):
    where = scene({"top": ground("platform", 0, Y, 20, 20, 0.4)}, robot_start_pose=start(0, Y))
    sim, rng, raised_arm = simulator(backend, where), np.random.default_rng(0), (0, -2.33, 2.47, 0, -0.13, 0)
    states = [
        s for _ in range(60) for s in drive(sim, Action(rng.uniform(-1, 1, 3) * (0.6, 0.27, 0.8), raised_arm), 0.5)
    ]
    assert max(tilt_deg(state.base_pose) for state in states) < 4
