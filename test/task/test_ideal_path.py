import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from dogbench.task.feasibility import check_feasible
from dogbench.task.files import FieldError
from dogbench.task.floor import FloorPlan, union
from dogbench.task.objects import SceneObject
from dogbench.task.tour import delivery_layers, ideal_path_m, shortest_tour
from task.layouts import BASIC, ORDINARY, ROBOT, bottle, box, largest, scene, start, table, wall

REACH_M, HALF_WIDTH_M = 1.15, 0.24


def ends(of):
    return np.array(of.robot_start_pose.position[:2]), np.array([found.position[:2] for found in of.bottles])


def ideal(of):
    return ideal_path_m(of, ROBOT, *ends(of), near_start_m=0.5)


def in_a_row(x, **keys):
    return scene({"delivery_destination": table(8, 2)}, robot_start_pose=start(x, 2), **keys)


def every_line(solids, clearance_m, points):
    """Lengths between the points, over every free line between them and every corner."""
    grown = union(solids).buffer(clearance_m, quad_segs=3)
    nodes = np.vstack([points, np.unique(shapely.get_coordinates(grown), axis=0)])
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(nodes[:, None], nodes[None]), axis=2))
    inside = grown.buffer(-1e-6)
    shapely.prepare(inside)
    lengths = np.where(shapely.intersects(inside, lines), np.inf, cdist(nodes, nodes) + 1e-7)
    return shortest_path(lengths, "D", indices=range(len(points)))[:, : len(points)]


def test_tables_in_a_row_need_the_walk_between_the_two_reaches():
    assert ideal(in_a_row(4)) == pytest.approx((4 - REACH_M) + (7.5 - 2 * REACH_M), abs=0.005)


def test_bottle_in_reach_at_the_start_needs_no_walk():
    assert ideal(in_a_row(1.1)) == pytest.approx(7.5 - REACH_M - 1.1, abs=0.005)


def test_return_ends_at_the_rim_of_the_start_zone():
    back = in_a_row(4, success_conditions={"robot_near_start": True})
    assert ideal(back) - ideal(in_a_row(4)) == pytest.approx(7.5 - REACH_M - 4.5, abs=0.005)


def test_way_round_a_wall_is_two_tangents_two_arcs_and_its_thickness():
    floor = FloorPlan([SceneObject(**box(0, 0, 0.2, 4))], HALF_WIDTH_M)
    to_corner = math.hypot(2, 2)
    tangent, arc = math.sqrt(to_corner**2 - HALF_WIDTH_M**2), math.pi / 4 + math.asin(HALF_WIDTH_M / to_corner)
    length, _ = shortest_tour(floor, [np.array([[-2.1, 0]]), np.array([[2.1, 0]])])
    assert length == pytest.approx(2 * (tangent + HALF_WIDTH_M * arc) + 0.2, abs=0.02)


def test_basic_scene_agrees_with_a_search_over_a_grid_of_stances():
    x, y = (axis.ravel() for axis in np.mgrid[0:3:0.01, 0:3:0.01])
    grid, facing = np.column_stack([x, y]), np.arctan2(2 - y, -x)
    fetch = np.hypot(x, y - 2) <= REACH_M
    for across in np.linspace(-HALF_WIDTH_M, HALF_WIDTH_M, 49):
        nose = x + 1j * y + np.exp(1j * facing) * (0.48 + 1j * across)
        fetch &= (abs(nose.real) > 0.5) | (abs(nose.imag - 2) > 0.5)
    fetch &= np.hypot(x, y - 2) > 0.9
    to_destination = np.hypot(2.5 - x, np.maximum(abs(y - 2) - 0.5, 0)) - REACH_M
    lengths = np.linalg.norm(grid - [1.5, 0], axis=1) + np.maximum(to_destination, 0)
    assert ideal(BASIC) == pytest.approx(lengths[fetch].min(), abs=0.02)


@pytest.mark.parametrize("name", ["box between the tables", "narrow doorway", "person in the way"])
def test_tour_agrees_with_trying_every_pair_of_stances(name):
    solids = ORDINARY[name].obstacles.values()
    floor = FloorPlan(solids, HALF_WIDTH_M)
    layers = [layer[::3] for layer in delivery_layers(ORDINARY[name], ROBOT, floor, *ends(ORDINARY[name]))]
    lengths, split = every_line(solids, HALF_WIDTH_M, np.vstack(layers)), 1 + len(layers[1])
    totals = lengths[0, 1:split, None] + lengths[1:split, split:]
    length, (_, fetch, place) = shortest_tour(floor, layers)
    assert [length, totals[fetch, place]] == pytest.approx([totals.min()] * 2, abs=1e-4)


@given(st.integers(0, 999))
@settings(max_examples=25)
def test_routes_among_random_boxes_are_as_short_as_those_over_every_line(seed):
    rng = np.random.default_rng(seed)
    solids = [SceneObject(**box(*rng.uniform(-2, 2, 2), rng.uniform(0.2, 4), 0.2, yaw=yaw)) for yaw in range(-3, 4)]
    floor = FloorPlan(solids, HALF_WIDTH_M)
    points = np.array([floor.nearest_free(point) for point in rng.uniform(-2.5, 2.5, (6, 2))])
    expected = every_line(solids, HALF_WIDTH_M, points)[0]
    routes = [floor.route(points[0], point) for point in points]
    walked = [shapely.LineString(route).length if len(route) else math.inf for route in routes]
    assert walked == pytest.approx(expected, abs=1e-4)
    assert floor.onward(points[:1], np.zeros(1), points)[0] == pytest.approx(expected, abs=1e-4)
    assert (floor.connected(points[0], points) == np.isfinite(expected)).all()


def test_room_with_a_door_narrower_than_the_robot_is_out_of_reach():
    def room(door_m):
        walls = {"top": box(7, 10, 8, 0.1), "bottom": box(7, -10, 8, 0.1), "back": box(11, 0, 0.1, 20)}
        return scene(wall(3, 0, door_m) | walls | {"delivery_destination": table(6, 2)})

    assert math.isfinite(ideal(room(0.5))) and math.isinf(ideal(room(0.46)))
    with pytest.raises(FieldError, match=r"delivery_destination.position: .*0.48 m wide"):
        check_feasible(room(0.46), ROBOT)


def test_arm_does_not_reach_through_a_wall():
    near_edge = {"water_bottle": bottle(0.4, 2)}
    assert ideal(scene(near_edge | {"screen": box(0.55, 2, 0.05, 3, 2)})) > ideal(scene(near_edge)) + 1


def test_largest_scene_has_an_ideal_path_near_the_straight_one():
    hall = largest()
    check_feasible(hall, ROBOT)
    stops = [found.position[:2] for pair in zip(hall.bottles, hall.destinations, strict=True) for found in pair]
    assert ideal(hall) == pytest.approx(shapely.LineString([(-3, -3), *stops]).length, rel=0.08)


def test_one_object_more_than_the_largest_scene_is_refused():
    with pytest.raises(ValueError, match="at most 200"):
        scene({f"crate_{index}": box(10 + index, 0, 0.5, 0.5) for index in range(198)})
