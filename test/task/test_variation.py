import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogbench.errors import InputError
from dogbench.task.feasibility import check_feasible
from dogbench.task.variation import vary
from task.layouts import BASIC, ROBOT, bottle, scene, start, table


def offsets(unvaried, seeds):
    """(seeds, 5): the start's x, y and yaw, and the first bottle's x and y."""

    def figures(of):
        return np.array([*of.robot_start_pose.position[:2], of.robot_start_pose.yaw_rad, *of.bottles[0].position[:2]])

    return np.array([figures(vary(unvaried, ROBOT, seed)) - figures(unvaried) for seed in range(seeds)])


def test_default_draws_fill_their_ranges_and_are_uncorrelated():
    shares = offsets(BASIC, 200) / [0.3, 0.3, 0.5, 0.1, 0.1]
    assert np.abs(shares).max() <= 1
    assert (shares.min(axis=0) < -0.9).all() and (shares.max(axis=0) > 0.9).all()
    assert np.abs(np.corrcoef(shares.T) - np.eye(5)).max() < 0.25


def test_own_range_scales_its_draw_and_moves_no_other():
    own = scene(variation={"start_position_m": 0.15, "start_yaw_rad": 0})
    assert offsets(own, 10) == pytest.approx(offsets(BASIC, 10) * [0.5, 0.5, 0, 1, 1])


def test_another_bottle_moves_no_draw():
    more = scene({"shelf": table(6, 2), "second": bottle(6, 2)}, deliveries=[{}, {"bottle": "second"}])
    assert (offsets(more, 5) == offsets(BASIC, 5)).all()


@given(st.floats(-3.1, 3.1), st.sampled_from([0.25j, -0.25j, 0.4, -0.4]), st.integers(0, 2**32))
def test_bottle_slides_parallel_to_the_nearest_edge_of_a_turned_table(yaw, on_table, seed):
    turn = cmath.rect(1, yaw)
    place = 2j + on_table * turn
    objects = {"water_source": table(0, 2, 1.0, 0.7, yaw=yaw), "water_bottle": bottle(place.real, place.imag)}
    varied = vary(scene(objects, variation={"bottle_position_m": 0, "bottle_along_edge_m": 0.2}), ROBOT, seed)
    moved = (complex(*varied.bottles[0].position[:2]) - place) / (turn * on_table / abs(on_table))
    assert moved.real == pytest.approx(0, abs=1e-9) and 0 < abs(moved.imag) <= 0.2


def test_slide_along_the_edge_fills_its_range_and_moves_no_other_draw():
    near_edge = {"water_bottle": bottle(0, 1.7)}
    plain = offsets(scene(near_edge), 100)
    slides = offsets(scene(near_edge, variation={"bottle_along_edge_m": 0.3}), 100) - plain
    assert not np.delete(slides, 3, axis=1).any()
    assert -0.3 <= slides[:, 3].min() < -0.27 and 0.27 < slides[:, 3].max() <= 0.3
    assert np.abs(np.corrcoef(slides[:, 3], plain.T)[0, 1:]).max() < 0.3


def test_slide_off_the_tables_end_is_drawn_again():
    slid = offsets(scene({"water_bottle": bottle(0, 1.7)}, variation={"bottle_along_edge_m": 1}), 20)
    assert np.abs(slid[:, 3]).max() <= 0.45


def test_start_outside_the_bounds_is_drawn_again_and_one_inside_is_kept():
    free, bounded = offsets(BASIC, 30), offsets(scene(bounds={"x": [1.4, 4], "y": [-1, 3]}), 30)
    inside = free[:, 0] >= -0.1
    assert 0 < inside.sum() < 30 and bounded[:, 0].min() >= -0.1
    assert (bounded[inside] == free[inside]).all()


def test_bounds_too_tight_for_any_draw_are_refused():
    with pytest.raises(InputError, match=r"variation: .*leaves the bounds"):
        vary(scene(bounds={"x": [1.5, 1.500001], "y": [0, 0.000001]}), ROBOT, 0)


def test_none_fixes_the_scene():
    assert not offsets(scene(variation="none"), 3).any()


def test_a_seed_always_gives_the_same_scene_which_varies_no_further():
    varied = vary(BASIC, ROBOT, 7)
    assert varied == vary(BASIC, ROBOT, 7) != vary(BASIC, ROBOT, 8)
    assert offsets(varied, 2) == pytest.approx(0)


def test_draw_inside_a_table_or_off_its_edge_is_drawn_again():
    cramped = scene({"water_bottle": bottle(0.43, 2)}, robot_start_pose=start(0, 1.2))
    for seed in range(20):
        varied = vary(cramped, ROBOT, seed)
        check_feasible(varied, ROBOT)
        assert varied.bottles[0].position[0] <= 0.45


def test_ranges_from_which_nothing_can_be_drawn_are_refused():
    with pytest.raises(InputError, match=r"variation: .*leaves its table"):
        vary(scene(variation={"bottle_position_m": 500}), ROBOT, 0)
