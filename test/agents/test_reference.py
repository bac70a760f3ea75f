from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from agents.clean import delivery
from dogbench.agents.planner import Planner
from dogbench.agents.reference import Reference
from dogbench.sim.bullet import Bullet
from dogbench.task.task import CONTROL_PERIOD_S, Task
from sim.rig import observe, simulator
from task.layouts import BASIC, ORDINARY, ROBOT, bottle, box, scene, table


@pytest.fixture(scope="module")
def backend():
    with closing(Bullet()) as bullet:
        yield bullet


def gives_up_s(sim, told=BASIC, meddle=lambda action: action):
    agent = Reference()
    agent.reset(Task(told, ROBOT))
    for period in range(2000):
        if (action := agent.act(observe(sim, period))).stop:
            return period * CONTROL_PERIOD_S
        sim.step(meddle(action))
    return np.inf


@pytest.mark.parametrize("seed", range(5))
def test_basic_scene_is_delivered_cleanly(backend, seed, tmp_path):
    assert delivery(backend, BASIC, seed, tmp_path).score > 0.9


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_scene_is_delivered_cleanly_and_without_a_long_detour(backend, name, tmp_path):
    measures = delivery(backend, ORDINARY[name], 0, tmp_path).measures
    assert measures.ideal_path_m < measures.path_length_m < measures.ideal_path_m + 4


def test_agent_stops_when_something_unknown_bars_the_way(backend):
    assert gives_up_s(simulator(backend, scene({"unknown": box(1.5, 0.9, 8, 0.1, 2)}))) < 15


def test_agent_stops_when_the_legs_do_not_obey(backend):
    assert gives_up_s(simulator(backend, BASIC), meddle=lambda action: replace(action, twist=(0, 0, 0))) < 6


def test_agent_stops_when_the_gripper_never_closes(backend):
    assert gives_up_s(simulator(backend, BASIC), meddle=lambda action: replace(action, gripper_m=None)) < 30


def test_agent_stops_soon_after_dropping_the_bottle(backend):
    far = scene({"delivery_destination": table(30, 2)})
    sim = simulator(backend, far)

    def let_go(action):
        return replace(action, gripper_m=0.15) if sim.state.bottles[0][0] > 2 else action

    assert gives_up_s(sim, far, let_go) < 15
    assert sim.state.bottles[0][0] > 2 and not sim.state.touches.grips[0]


def test_full_destination_gives_no_plan():
    full = scene(
        {"delivery_destination": table(3, 2, 0.2, 0.2), "second": bottle(0.3, 2.3)},
        deliveries=[{}, {"bottle": "second"}],
    )
    assert Planner(Task(full, ROBOT)).delivery(1, 1.5 + 0j, np.array([[3, 2, 0.9], [0.3, 2.3, 0.9]])) is None
