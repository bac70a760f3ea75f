from contextlib import closing

import numpy as np
import pytest

from agents.clean import delivery
from dogbench.agents.planner import Planner
from dogbench.sim.bullet import Bullet
from dogbench.task.scene import load_scene
from dogbench.task.task import Task
from task.layouts import ROBOT, bottle, ground, raised, scene, start, table, walker

FAR = {"delivery_destination": table(7, 2)}
SHIPPED = ["ramp", "stairs", "rough", "crowd", "windy", "cluttered", "round_trip", "multi", "unseen"]
AWKWARD = {
    "walker who comes head on": scene(FAR | {"walker": walker(5.5, 1.8, (1.8, 1.8))}),
    "walker who dawdles in the way": scene(FAR | {"walker": walker(3.5, 1.7, (3.5, 2.0))}),
    "table at the edge of a platform": scene(
        {
            "stage": ground("platform", 3.5, 2, 2, 2, 0.3),
            "delivery_destination": raised(table(3, 2, height=0.6), 0.3),
        }
    ),
    "table on a slope": scene(
        {
            "ramp": ground("ramp", 4, 2, 4, 4, 0.6),
            "delivery_destination": raised(table(5, 2, 0.6, 0.8), 0.45),
        }
    ),
    "tables on tiles": scene(
        {
            "tiles": ground("rough", 1.5, 1, 6, 5, 0.05),
            "water_source": raised(table(0, 2), 0.025),
            "water_bottle": bottle(0, 2, 0.825),
            "delivery_destination": raised(table(3, 2), 0.025),
        }
    ),
    "late commands": scene(conditions={"latency_s": 0.15}),
    "slippery, heavy and weak": scene(
        conditions={"friction": 0.5, "robot_mass": 1.2, "bottle_mass": 2.0, "motor_strength": 0.8}
    ),
}


@pytest.fixture(scope="module")
def backend():
    with closing(Bullet()) as bullet:
        yield bullet


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_scene_is_delivered_cleanly(backend, name, tmp_path):
    assert delivery(backend, load_scene(name), 0, tmp_path).score > 0.8


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_scene_is_delivered_cleanly(backend, name, tmp_path):
    assert delivery(backend, AWKWARD[name], 0, tmp_path).measures.max_bottle_tilt_deg < 8


def test_route_onto_a_platform_takes_the_stairs_squarely_and_slowly():
    stairs = ground("stairs", 0.7, -20, 1.4, 2, 0.4, steps=4)
    where = scene({"stairs": stairs, "top": ground("platform", 3.4, -20, 4, 6, 0.4)}, robot_start_pose=start(3, -25))
    planner = Planner(Task(where, ROBOT))
    waypoints = planner.route(3 - 25j, 3 - 22j)
    (climb,) = np.flatnonzero([narrow for _, narrow in waypoints])
    foot, head = waypoints[climb - 1].point, waypoints[climb].point
    assert foot.real < -0.5 and head.real > 1.9 and foot.imag == pytest.approx(head.imag) == pytest.approx(-20, abs=0.3)
    assert planner.pace(0.7 - 20j) < planner.pace(3 - 22j) == 1
