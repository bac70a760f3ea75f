import cmath
import math
from collections import deque
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from dogbench.agents.seeing.agent import Seeing
from dogbench.agents.seeing.belief import Belief
from dogbench.agents.seeing.careful import CarefulBody
from dogbench.agents.seeing.routes import Grid
from dogbench.episode.action import Action, checked
from dogbench.episode.setup import Setup
from dogbench.runner.episode import Play
from dogbench.sim.bullet import Bullet
from dogbench.sim.simulator import Simulator
from dogbench.task.briefing import briefing
from dogbench.task.profile import load_profile
from dogbench.task.rules import load_rules
from dogbench.task.scene import load_scene
from dogbench.task.task import CONTROL_PERIOD_S
from dogbench.task.variation import vary
from sim.rig import drive
from sim.sensing import first, observed, standing, task
from task.layouts import BASIC, GO2_PIPER, LAB, ORDINARY, ROBOT, bottle, box, scene, start

RED, GREEN = {"colour": [0.9, 0.1, 0.1]}, {"colour": [0.1, 0.8, 0.2]}
SCENES = {
    "basic": BASIC,
    "unseen": load_scene("unseen"),
    "stools": ORDINARY["stools"],
    "narrow doorway": ORDINARY["narrow doorway"],
    "two colours and home": scene(
        {"water_bottle": bottle(0.1, 2.25) | RED, "second": bottle(0.2, 1.75) | GREEN},
        deliveries=[{}, {"bottle": "second"}],
        success_conditions={"robot_near_start": True},
    ),
}


@pytest.fixture(scope="module")
def backend():
    with closing(Bullet()) as bullet:
        yield bullet


def result(backend, where, robot=ROBOT, late_periods=0, arm_rad_s=math.inf, **conditions):
    varied = vary(where.model_copy(update={"conditions": conditions}), robot, 1)
    setup = Setup(rules=load_rules(), profile=load_profile(), scene=varied, robot=robot, seed=1, track="onboard")
    play, agent, ending = Play(backend, setup, Seeing.inputs, None), Seeing(), None
    session, queue, arm = play.session, deque(maxlen=late_periods + 1), np.array(robot.arm.stowed_rad)
    agent.reset(session.briefing)
    while not ending:
        queue.append(session.observation)
        action = agent.act(queue[0]) if session.needs_action else Action()
        if action.arm_rad is not None:
            arm += np.clip(action.arm_rad - arm, -arm_rad_s * CONTROL_PERIOD_S, arm_rad_s * CONTROL_PERIOD_S)
        ending = play.step(checked(replace(action, arm_rad=arm)))
    return play.finish(*ending)


def belief_in(given, seed):
    return Belief(briefing(given.scene, given.robot, given.track, seed))


def searched(search):
    try:
        while True:
            next(search)
    except StopIteration as done:
        return done.value


@pytest.mark.parametrize("name", SCENES)
def test_delivers_without_a_touch(backend, name):
    found = result(backend, SCENES[name])
    assert (found.outcome, found.measures.collision_impulse_n_s) == ("delivered", 0)


def test_go2_delivers_with_late_readings_a_slow_arm_and_no_forces(backend):
    found = result(backend, LAB, GO2_PIPER, late_periods=4, arm_rad_s=1.5, forces=False, odometry_drift=2.0)
    assert (found.outcome, found.measures.collision_impulse_n_s) == ("delivered", 0)


@pytest.mark.parametrize("condition", [{"lidar": False}, {"depth": False}, {"bottle_material": "transparent"}], ids=str)
def test_stops_when_it_cannot_see(backend, condition):
    found = result(backend, BASIC, **condition)
    assert (found.outcome, found.measures.collision_impulse_n_s) == ("stopped", 0)


@pytest.mark.parametrize("seed", range(4))
def test_finds_the_true_table_and_bottle_before_a_wall(backend, seed):
    objects = {"water_bottle": bottle(0.2, 2.1), "wall": box(0, 2.57, 6, 0.1, 2)}
    given = task(objects, at=start(0.3, 0.6, math.pi / 2))
    belief = belief_in(given, seed)
    top = belief.watched = belief.tops["water_source"]
    for seen in observed(given, [standing(backend, given)] * 50, seed=seed):
        belief.update(seen)
    assert top.table.centre == pytest.approx(1.4 + 0.3j, abs=0.03)
    assert cmath.phase(top.table.turn) == pytest.approx(-math.pi / 2, abs=0.03)
    assert top.table.top_m == pytest.approx(0.8, abs=0.012)
    assert [thing.centre(given.scene.bottles[0]) for thing in top.things] == [pytest.approx(1.5 + 0.1j, abs=0.02)]


def test_chart_takes_most_of_the_drift_out_of_the_odometry(backend):
    walls = {"side": box(1, -1.5, 12, 0.1, 2), "end": box(5.5, 0, 0.1, 9, 2)}
    given = task(walls, at=start(0, 0), odometry_drift=4)
    sim = Simulator(backend, given)
    states = [sim.state, *drive(sim, Action((0.7, 0, 0)), 5)]
    errors = []
    for seed in range(5):
        belief, raw = belief_in(given, seed), observed(given, states, ["scan"], seed)
        ends = raw[-1], [belief.update(seen) for seen in raw][-1]
        errors.append([math.dist(end.base_position_m[:2], states[-1].base_pose[:2]) for end in ends])
    odometry_m, chart_m = np.mean(errors, axis=0)
    assert chart_m < odometry_m / 4


def test_body_walks_away_from_a_wall_but_not_into_it(backend):
    given = task()
    body = CarefulBody(given, first(backend, given))
    body.near = ROBOT.footprint.front_m + 1j * np.linspace(-1, 1, 101)
    assert body.action((0.5, 0.2, 0.0)).twist[0] < 0.01
    assert body.action((-0.5, 0.0, 0.0)).twist == pytest.approx((-0.5, 0, 0))


@pytest.mark.parametrize(("door_m", "is_passable"), [(0.9, True), (0.4, False)])
def test_route_leaves_a_room_by_the_middle_of_a_door_that_is_wide_enough(door_m, is_passable):
    ring = 2 * np.exp(2j * np.pi * np.arange(400) / 400)
    goal = np.array([4 + 0j])
    grid = Grid(ROBOT.footprint, ring[abs(ring - 2j) > door_m / 2], goal)
    route = searched(grid.route(0j, goal, np.zeros(1)))
    assert (route is not None and abs(route.points - 2j).min() < 0.12) == is_passable
    assert (route is None) != is_passable
