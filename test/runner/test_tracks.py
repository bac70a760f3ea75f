"""No true pose reaches an onboard agent."""

import cmath
import pickle
import struct
from contextlib import closing

import numpy as np
import pytest

from dogbench.agents.needs import SENSORS, Needs
from dogbench.episode.action import Action
from dogbench.errors import InputError
from dogbench.runner.session import Session
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.sim.bullet import Bullet
from dogbench.task.frames import quat_of_yaw


def told(setup, periods=0):
    """Everything that an agent is handed, and the true states that go with it."""
    with closing(Bullet()) as backend:
        session = Session(backend, setup, SENSORS)
        seen, truths = [session.observation], [session.simulator.state]
        for _ in range(periods):
            session.step(Action(twist=(0.3, 0, 0.3)))
            seen.append(session.observation), truths.append(session.simulator.state)
        return session.briefing, seen, truths


def setup_of(scene, track="onboard", *conditions):
    return Setups.of(Plan(scene=scene, track=track, conditions=conditions)).for_seed(5)


def with_scene(setup, **changes):
    return setup.model_copy(update={"scene": setup.scene.model_copy(update=changes)})


def leaks(setup):
    task, seen, truths = told(setup, 60)
    handed, scene = pickle.dumps((task, seen)), setup.scene
    numbers = [part for thing in scene.objects.values() for part in thing.position[:2]]
    numbers += [
        part for state in truths for pose in (state.base_pose, *state.bottles, *state.people) for part in pose[:2]
    ]
    numbers += [part for state in truths for part in state.base_pose[5:]]
    telling = {number for number in numbers if round(number, 3) != number}
    assert len(telling) > 200
    return [number for number in telling if any(struct.pack(order + "d", number) in handed for order in "<>")]


@pytest.mark.parametrize("scene", ["crowd", "unseen"])
def test_no_true_number_is_among_what_the_agent_is_handed(scene):
    assert not leaks(setup_of(scene))
    assert len(leaks(setup_of(scene, "state"))) > 200


def test_the_agent_cannot_tell_where_in_the_world_it_is():
    setup, turn, shift = setup_of("cluttered"), 1.1, complex(7, -3)

    def carried(position):
        point = complex(*position[:2]) * cmath.rect(1, turn) + shift
        return (point.real, point.imag, position[2])

    start = setup.scene.robot_start_pose
    start = start.model_copy(
        update={"position": carried(start.position), "orientation": quat_of_yaw(start.yaw_rad + turn)}
    )
    objects = {
        name: thing.model_copy(update={"position": carried(thing.position), "yaw": thing.yaw + turn})
        for name, thing in setup.scene.objects.items()
    }
    (task, (here,), _), (other, (there,), _) = (
        told(setup),
        told(with_scene(setup, objects=objects, robot_start_pose=start)),
    )
    assert {thing.type for thing in task.scene.objects.values()} == {"table", "cylinder"}
    for ours, theirs in zip(task.scene.objects.values(), other.scene.objects.values(), strict=True):
        assert (*ours.position, ours.yaw) == pytest.approx((*theirs.position, theirs.yaw), abs=1e-6)
    for ours, theirs in ((here.values, there.values), (here.imu, there.imu), (here.frame.pose, there.frame.pose)):
        assert np.allclose(ours, theirs, atol=1e-6, equal_nan=True)


def test_only_the_camera_shows_where_the_bottle_is():
    setup = setup_of("basic")
    bottle = setup.scene.objects["water_bottle"]
    moved = bottle.model_copy(update={"position": (0.3, 1.7, bottle.position[2])})
    elsewhere = with_scene(setup, objects=setup.scene.objects | {"water_bottle": moved})
    (task, here, _), (other, there, _) = told(setup, 60), told(elsewhere, 60)
    assert task == other
    assert all(np.array_equal(a.values, b.values, equal_nan=True) for a, b in zip(here, there, strict=True))
    assert np.isnan(here[-1].bottle_positions_m).all()


@pytest.mark.parametrize("track", ["state", "onboard"])
def test_conditions_are_kept_from_the_agent(track):
    assert told(setup_of("basic", track, "friction=0.7"))[0] == told(setup_of("basic", track))[0]


def test_an_agent_says_what_it_needs_and_may_use_the_words_for_other_things():
    def needs(**attributes):
        return Needs.of(type("Mine", (), attributes))

    assert needs(track=[1, 2], inputs=["image", "text"]) == needs(inputs=5, track="oval") == Needs()
    assert (needs().track_given(""), needs(track="onboard").track_given("")) == ("state", "onboard")
    assert needs(inputs="scan").inputs_on("state") == ("scan",)
    assert set(SENSORS) < set(needs().inputs_on("onboard"))
    with pytest.raises(InputError, match="did you mean 'color'"):
        needs(inputs=("scan", "colour"))
    for slip in ({"track": "Onboard"}, {"track": "onboard", "inputs": ("lidar", "camera")}):
        with pytest.raises(InputError, match="unknown"):
            needs(**slip)
    with pytest.raises(InputError, match="needs true poses"):
        needs(inputs=("bottle",)).track_given("onboard")


def test_map_and_odometry_agree_on_heights_from_a_raised_start():
    setup = setup_of("stairs")
    start = setup.scene.robot_start_pose.model_copy(update={"position": (2.4, 0.0, 0.0)})
    task, (seen,), (truth,) = told(with_scene(setup, robot_start_pose=start))
    for name, table in task.scene.obstacles.items():
        above_m = setup.scene.objects[name].top_m - truth.base_pose[2]
        assert table.top_m - seen.base_position_m[2] == pytest.approx(above_m, abs=0.04)


def test_with_the_imu_off_nothing_tells_the_tilt():
    _, seen, _ = told(setup_of("basic", "onboard", "imu=off"), 30)
    assert not any(
        o.imu is not None or o.base_quat_xyzw[:2].any() or o.base_angular_velocity_rad_s[:2].any() for o in seen
    )
