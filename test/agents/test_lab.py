from contextlib import closing

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from dogbench.agents.arm import Hand, angles_of, hand_of
from dogbench.agents.planner import GRIP_SHARE, LIFT_M, Planner
from dogbench.agents.reference import Reference
from dogbench.episode.setup import Setup
from dogbench.runner.episode import run_episode
from dogbench.sim.bullet import Bullet
from dogbench.task.floor import outline
from dogbench.task.profile import load_profile
from dogbench.task.rules import load_rules
from dogbench.task.task import Task
from dogbench.task.variation import vary
from task.layouts import GO2_PIPER, LAB, ROBOT


class Tracked(Reference):
    def reset(self, task):
        super().reset(task)
        self.path = []

    def act(self, observation):
        self.path.append(observation.base_position_m[:2].copy())
        return super().act(observation)


@pytest.fixture(scope="module")
def backend():
    with closing(Bullet()) as bullet:
        yield bullet


def run(backend, agent, robot, seed, folder):
    setup = Setup(rules=load_rules(), profile=load_profile(), scene=vary(LAB, robot, seed), robot=robot)
    return run_episode(backend, agent, setup, folder / f"bag_{seed}")


def test_go2_piper_delivers_nine_of_ten_without_a_bump_and_well_inside_the_bounds(backend, tmp_path):
    agent, outcomes, inner = Tracked(), [], shapely.box(*LAB.area).buffer(-0.4)
    for seed in range(10):
        result = run(backend, agent, GO2_PIPER, seed, tmp_path)
        outcomes.append(result.outcome)
        assert (result.measures.falls, result.measures.collision_impulse_n_s) == (0, 0)
        assert inner.contains(shapely.LineString(agent.path))
    assert outcomes.count("delivered") >= 9


def test_reference_robot_delivers_too(backend, tmp_path):
    assert run(backend, Reference(), ROBOT, 0, tmp_path).outcome == "delivered"


@given(st.integers(0, 2**32))
def test_piper_can_grasp_and_lift_every_varied_bottle_within_its_joint_ranges(seed):
    where, arm = vary(LAB, GO2_PIPER, seed), GO2_PIPER.arm
    bottle, edge = where.bottles[0], outline(where.objects["water_source"]).exterior
    assert edge.distance(shapely.Point(bottle.position[:2])) == pytest.approx(0.08)
    start = complex(*where.robot_start_pose.position[:2])
    fetch, _ = Planner(Task(where, GO2_PIPER)).delivery(0, start, np.array([bottle.position]))
    out_m = abs(complex(*bottle.position[:2]) - fetch.stance) - arm.shoulder_position_m[0]
    up_m = bottle.bottom_m + GRIP_SHARE * bottle.height - GO2_PIPER.standing_height_m - arm.shoulder_position_m[2]
    for hand in (Hand(0, out_m, up_m), Hand(0, out_m, up_m + LIFT_M)):
        angles = angles_of(arm, hand)
        assert hand_of(arm, angles) == pytest.approx(hand)
        assert all(lower < angle < upper for angle, (lower, upper) in zip(angles, arm.ranges_rad, strict=True))
