import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from dogbench.task.floor import outline
from dogbench.task.scene import Scene
from task.layouts import BASIC, box, person, scene, start

PLACES = st.floats(-20, 20)
SIZES = st.floats(0.1, 5)


def test_area_is_the_bounds_where_they_are_given():
    assert scene(bounds={"x": [1, 2], "y": [-3, 4]}).area == (1, -3, 2, 4)


@given(PLACES, PLACES, SIZES, SIZES, st.floats(-6, 6), PLACES, PLACES)
def test_area_without_bounds_is_a_metre_round_objects_and_start(x, y, length, width, yaw, start_x, start_y):
    objects = {"crate": box(x, y, length, width, yaw=yaw), "visitor": person(y, -x) | {"yaw": yaw}}
    where = scene(objects, robot_start_pose=start(start_x, start_y))
    shapes = [shapely.Point(start_x, start_y), *map(outline, where.objects.values())]
    assert where.area == pytest.approx(np.add(shapely.total_bounds(shapes), [-1, -1, 1, 1]))


def test_stored_scene_without_the_optional_keys_loads():
    stored = BASIC.model_dump_json(exclude={"bounds": True, "variation": {"bottle_along_edge_m"}})
    assert Scene.model_validate_json(stored) == BASIC
