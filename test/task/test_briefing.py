import cmath
import math

import numpy as np
import pytest

from dogbench.task.briefing import briefing
from dogbench.task.scene import Scene, load_scene
from dogbench.task.task import ONBOARD, STATE
from dogbench.task.variation import vary
from task.layouts import ROBOT, bottle, box, scene, start


def told(about, seed=0):
    return briefing(about, ROBOT, ONBOARD, seed).scene


def test_state_track_is_told_all_but_the_conditions():
    windy = vary(load_scene("windy"), ROBOT, 0)
    known = briefing(windy, ROBOT, STATE, 0).scene
    assert windy.conditions and known.conditions is None and told(windy).conditions is None
    assert (known.objects, known.robot_start_pose) == (windy.objects, windy.robot_start_pose)


def test_rough_map_is_in_the_frame_of_the_start_with_errors_that_fill_their_ranges():
    turned = scene(robot_start_pose=start(1.5, 0, math.pi / 2))
    tables = [told(turned, seed).objects["water_source"] for seed in range(200)]
    errors = np.array([[*t.position[:2], t.yaw, t.top_m] for t in tables]) - [2, 1.5, -math.pi / 2, 0.8]
    shares = errors / [0.2, 0.2, 0.1, 0.03]
    assert np.abs(shares).max() <= 1 and (shares.min(axis=0) < -0.9).all() and (shares.max(axis=0) > 0.9).all()


def test_rough_map_tells_nothing_of_furniture_or_of_where_the_bottle_stands():
    secret = scene({"water_bottle": bottle(0.3, 1.8), "crate": box(5, 5, 1, 1)}, bounds={"x": [0, 9], "y": [0, 9]})
    assert told(secret).model_dump() == told(scene()).model_dump()


def test_rough_map_tells_nothing_of_where_the_room_is():
    def shifted(thing):
        return thing.placed(thing.place * cmath.rect(1, 1) + 7, thing.yaw + 1, thing.position[2]).model_dump()

    begin = 1.5 * cmath.rect(1, 1) + 7
    objects = {name: shifted(thing) for name, thing in scene().objects.items()}
    elsewhere = told(scene(objects, robot_start_pose=start(begin.real, begin.imag, 1)))
    for here, there in zip(told(scene()).objects.values(), elsewhere.objects.values(), strict=True):
        assert (*here.position, here.yaw) == pytest.approx((*there.position, there.yaw))


@pytest.mark.parametrize("name", ["multi", "stairs", "unseen"])
def test_rough_map_is_a_valid_scene_with_each_bottle_on_its_own_table(name):
    true = vary(load_scene(name), ROBOT, 1)
    rough = Scene.model_validate_json(told(true).model_dump_json())
    assert {thing.type for thing in rough.objects.values()} == {"table", "cylinder"}
    assert all(rough.source_of(delivery.bottle) == true.source_of(delivery.bottle) for delivery in true.deliveries)
