import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from dogbench.task.feasibility import check_feasible
from dogbench.task.files import FieldError
from dogbench.task.floor import union
from dogbench.task.terrain import Terrain
from dogbench.task.tour import ideal_path_m
from task.layouts import BASIC, ROBOT, bottle, box, ground, raised, scene, start, table, terrace, walker

KINDS = {"platform": {}, "ramp": {}, "stairs": {"steps": 4}, "rough": {"tile_m": 0.5, "pattern": 3}}


def alone(kind, yaw=0.0, z=0.0, **keys):
    """2 m by 1 m and 0.4 m high, about (10, 0)."""
    return Terrain(scene({"ground": raised(ground(kind, 10, 0, 2, 1, 0.4, yaw, **KINDS[kind] | keys), z)}))


def top_of(block, x, y):
    """Where upright lines leave the block, by the slab method; zero where they miss."""
    back = Rotation.from_quat(block.quat_xyzw).inv()
    origins, up = back.apply(np.column_stack([x, y, 0 * x]) - block.centre_m), back.apply([0, 0, 1]) + 1e-15
    ends = np.array([(side * np.array(block.size_m) / 2 - origins) / up for side in (-1, 1)])
    enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
    return np.where(enters < leaves, leaves, 0)


def ideal(of):
    return ideal_path_m(of, ROBOT, np.array(of.robot_start_pose.position[:2]), np.array([of.bottles[0].position[:2]]))


@pytest.mark.parametrize(
    ("kind", "heights"),
    [("platform", [0, 0.4, 0.4, 0.4, 0]), ("ramp", [0, 0.02, 0.22, 0.38, 0]), ("stairs", [0, 0.1, 0.3, 0.4, 0])],
)
def test_ground_rises_along_its_own_x(kind, heights):
    found = [alone(kind, math.pi / 2).height_m(10 + 1j * y) for y in (-1.1, -0.9, 0.1, 0.9, 1.1)]
    assert found == pytest.approx(heights)


@pytest.mark.parametrize("kind", KINDS)
@given(st.floats(-3.1, 3.1), st.sampled_from([0.0, 0.3]))
@settings(max_examples=10)
def test_blocks_and_both_height_functions_agree(kind, yaw, z):
    terrain, rng = alone(kind, yaw, z), np.random.default_rng(0)
    # Not beyond its top end, where a ramp's block leans over what follows.
    points = 10 + (rng.uniform(-1.5, 1, 300) + 1j * rng.uniform(-1, 1, 300)) * np.exp(1j * yaw)
    heights = terrain.heights_m(points.real, points.imag)
    tops = np.max([top_of(block, points.real, points.imag) for _, block in terrain.blocks()], axis=0)
    assert tops.clip(0) == pytest.approx(heights, abs=1e-9)
    assert [terrain.height_m(point) for point in points] == pytest.approx(heights)


def test_pattern_decides_the_tiles():
    first, same, other = ([block.size_m[2] for _, block in alone("rough", pattern=n).blocks()] for n in (1, 1, 2))
    assert first == same != other and len(first) == 8 and 0 < min(first) < max(first) <= 0.4


def test_highest_ground_counts():
    both = scene({"low": ground("platform", 10, 0, 4, 4, 0.1), "high": ground("platform", 10, 0, 1, 1, 0.3)})
    assert Terrain(both).heights_m([10, 11, 13], [0, 0, 0]) == pytest.approx([0.3, 0.1, 0])
    assert Terrain(BASIC).is_flat and Terrain(BASIC).heights_m(np.zeros((2, 3)), 0).shape == (2, 3)


@pytest.mark.parametrize(("step_m", "length_m"), [(0.5, 0), (0.39, 1.1), (0.2, 3), (0.1, 4)])
def test_cliffs_of_a_ramp_are_its_top_end_and_the_high_part_of_its_sides(step_m, length_m):
    cliffs = alone("ramp", yaw=0.7).cliffs(step_m)
    assert sum(cliff.size_m[0] for cliff in cliffs) == pytest.approx(length_m, abs=0.01)


def test_no_cliff_lies_where_a_ramp_meets_its_platform():
    walls = union(Terrain(terrace()).cliffs(ROBOT.highest_step_m))
    on_the_edge = [bool(walls.intersects(union([scene({"b": box(6, y, 0.1, 0.1)}).objects["b"]]))) for y in (0, 2, 4)]
    assert on_the_edge == [True, False, True]


def test_ideal_path_over_a_ramp_in_line_is_the_flat_one():
    begin = {"robot_start_pose": start(3, 2)}
    assert ideal(terrace(**begin)) == pytest.approx((3 - 1.15) + (8.5 - 2 * 1.15), abs=0.005)


def test_ideal_path_goes_round_cliffs_and_through_walkers():
    straight = ideal(terrace())
    assert ideal(terrace({"way_up": ground("ramp", 5, 5.4, 2, 1.2, 0.4)})) > straight + 1
    assert ideal(terrace({"passer": walker(3, 2, (3, 5))})) == straight


def test_reach_is_from_the_ground_under_the_stance():
    high = {"platform": ground("platform", 9, 2, 6, 8, 1.5), "way_up": ground("ramp", 4, 2, 4, 2, 1.5)}
    upstairs = terrace(high | {"delivery_destination": raised(table(9, 2), 1.5)}, robot_start_pose=start(1.2, 2))
    check_feasible(upstairs, ROBOT)
    assert ideal(upstairs) == pytest.approx(0.05 + 8.5 - 2 * 1.15, abs=0.005)


@pytest.mark.parametrize(("height_m", "in_reach"), [(0.3, True), (1.2, False)])
def test_table_at_a_platforms_edge_is_reached_from_the_floor_only_if_low_enough(height_m, in_reach):
    stage = {"stage": ground("platform", 6, 2, 1, 1, height_m), "delivery_destination": raised(table(6, 2), height_m)}
    assert math.isfinite(ideal(scene(stage))) == in_reach


def test_robot_may_start_on_a_platform():
    upstairs = terrace(robot_start_pose=start(7, 2))
    check_feasible(upstairs, ROBOT)
    assert ideal(upstairs) == pytest.approx((7 - 1.15) + (8.5 - 2 * 1.15), abs=0.005)


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ({"way_up": ground("ramp", 5.7, 2, 0.6, 2, 0.4)}, r"way_up.dimensions: 33.7° is steeper than 25°.* 0.86 m"),
        ({"way_up": ground("stairs", 5, 2, 2, 2, 0.4, steps=2)}, r"steps of 0.2 m .* at most 0.165 m"),
        ({"way_up": ground("stairs", 5.8, 2, 0.4, 2, 0.4, steps=4)}, r"45.0° is steeper than 35°"),
        ({"tiles": ground("rough", 3, -3, 1, 1, 0.3)}, r"tiles.dimensions: steps of 0.3 m"),
        ({"way_up": ground("ramp", 4.5, 2, 2, 2, 0.4)}, r"delivery_destination.position: out of reach"),
        ({"way_up": ground("ramp", 5, 2, 2, 2, 0.4, yaw=math.pi)}, r"delivery_destination.position: out of reach"),
        ({"way_up": raised(ground("ramp", 5, 2, 2, 2, 0.3), 0.1)}, r"way_up.position: hangs in the air.* be 0$"),
        ({"delivery_destination": table(9, 2)}, r"delivery_destination.position: .*must be 0.4"),
        ({"delivery_destination": raised(table(9, 2), 0.6)}, r"must be 0.4"),
        ({"delivery_destination": raised(table(12, 2), 0.4)}, r"from 0 to 0.4 m high"),
        ({"stage": ground("platform", 1.5, -1, 2, 2, 0.4)}, r"robot_start_pose.position: .*edge of raised ground"),
        ({"passer": walker(3, 4, (-3, 1))}, r"passer.path: runs into 'water_source'"),
        ({"passer": walker(3, 0, (0, 0))}, r"passer.path: runs into the robot's start"),
        ({"passer": walker(4, 5, (8, 5))}, r"passer.path: runs into the edge of raised ground"),
    ],
)
def test_terrain_that_cannot_be_done_is_refused_with_its_cause(objects, message):
    with pytest.raises(FieldError, match=message):
        check_feasible(terrace(objects), ROBOT)


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        (ground("rough", 0, 0, 100, 100, 0.05), "62,500 tiles"),
        (walker(3, 0, (3, 0)), "leads nowhere"),
        (walker(3, 0, speed_m_s=1) | {"path": None}, "needs points"),
        (bottle(0, 2) | {"steps": 3}, "not allowed here"),
    ],
)
def test_object_that_makes_no_sense_is_refused(thing, message):
    with pytest.raises(ValueError, match=message):
        scene({"thing": thing})
