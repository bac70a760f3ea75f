"""The shipped scenes, and the ranges that move furniture, ground and people or draw a whole floor plan."""

import cmath
import math
from itertools import combinations

import numpy as np
import pytest
import shapely

from dogbench.errors import InputError
from dogbench.task import shipped
from dogbench.task.feasibility import check_feasible
from dogbench.task.files import FieldError
from dogbench.task.floor import FloorPlan, outline
from dogbench.task.scene import Scene, load_scene
from dogbench.task.terrain import Terrain
from dogbench.task.variation import vary
from task.layouts import BASIC, GO2_PIPER, LAB, ROBOT, bottle, box, raised, scene, table, terrace, walker

FAR = {"table_position_m": 0.4, "table_yaw_rad": 0.3, "bottle_position_m": 0.3}


def draws(of, count=20, **ranges):
    of = of.model_copy(update={"variation": of.variation.model_copy(update=ranges)})
    return [vary(of, ROBOT, seed) for seed in range(count)]


def fills(values, middle, half_width):
    shares = (np.array(values) - middle) / half_width
    return -1 <= shares.min() < -0.7 and 0.7 < shares.max() <= 1


@pytest.mark.parametrize("ranges", [{}, FAR], ids=["as shipped", "moved far"])
@pytest.mark.parametrize("name", shipped.names("scenes"))
def test_varied_scene_is_plain_and_sound(name, ranges):
    written = load_scene(name)
    varied = draws(written, 5, **ranges)
    assert varied[:1] == draws(written, 1, **ranges) and len({each.model_dump_json() for each in varied}) == 5
    for each in varied:
        assert Scene.model_validate_json(each.model_dump_json(exclude_none=True)) == each and not each.generate
        again = vary(each, ROBOT, 99)
        for thing, same in zip(each.objects.values(), again.objects.values(), strict=True):
            assert (*thing.position, thing.yaw, *thing.size_m) == pytest.approx(
                (*same.position, same.yaw, *same.size_m)
            )
        for a, b in combinations(each.obstacles.values(), 2):
            assert "table" not in (a.type, b.type) or not outline(a).intersects(outline(b))
        for solid in each.obstacles.values():
            assert solid.type != "table" or Terrain(each).under(solid) == pytest.approx([solid.bottom_m] * 2)


def test_published_seeds_of_basic_and_lab_keep_their_draws():
    found = [vary(of, robot, 7) for of, robot in ((BASIC, ROBOT), (LAB, GO2_PIPER))]
    figures = [[*of.robot_start_pose.position[:2], *of.bottles[0].position[:2]] for of in found]
    assert np.array(figures) == pytest.approx(
        np.array([[1.672383, -0.223035, 0.084589, 2.016787], [2.114922, 0.75131, 0.828405, 2.48]]), abs=1e-6
    )


@pytest.mark.parametrize("name", ["ramp", "stairs", "rough"])
def test_terrain_cannot_be_avoided(name):
    for varied in draws(load_scene(name), 5, **FAR):
        way = varied.objects["tiles" if name == "rough" else name]
        closed = varied.objects | {"gate": way.model_copy(update={"type": "box"}).as_high(2)}
        with pytest.raises(FieldError, match="out of reach"):
            check_feasible(varied.model_copy(update={"objects": closed}), ROBOT)


def test_shipped_terrain_is_as_hard_as_described():
    assert all(0.08 <= each.objects["stairs"].size_m[2] / 4 <= 0.09 for each in draws(load_scene("stairs")))
    ramps = [each.objects["ramp"].size_m for each in draws(load_scene("ramp"))]
    assert all(10 <= math.degrees(math.atan2(rise, length)) <= 12 for length, _, rise in ramps)
    assert len({each.objects["tiles"].pattern for each in draws(load_scene("rough"), 5)}) == 5


def test_table_fills_its_ranges_and_takes_along_what_is_on_it():
    laid = scene({"water_bottle": bottle(0.2, 1.8), "lamp": raised(box(-0.3, 2.3, 0.1, 0.1, 0.3), 0.8)})
    varied = draws(laid, 40, table_position_m=0.2, table_yaw_rad=0.3, table_height_m=0.1, bottle_position_m=0)
    tables = [each.objects["water_source"] for each in varied]
    assert fills([t.position[1] for t in tables], 2, 0.2) and fills([t.yaw for t in tables], 0, 0.3)
    assert fills([t.top_m for t in tables], 0.8, 0.1)
    for each, under in zip(varied, tables, strict=True):
        for name, place in (("water_bottle", 0.2 - 0.2j), ("lamp", -0.3 + 0.3j)):
            assert (each.objects[name].place - under.place) / cmath.rect(1, under.yaw) == pytest.approx(place)
            assert each.objects[name].bottom_m == pytest.approx(under.top_m)


def test_own_range_moves_a_box_along_one_axis_and_pins_a_table():
    own = {"crate": {"position_m": [0.5, 0]}, "water_source": {"position_m": 0}}
    varied = draws(scene({"crate": box(8, 8, 1, 1)}, variation={"table_position_m": 0.2, "objects": own}))
    assert fills([each.objects["crate"].position[0] for each in varied], 8, 0.5)
    assert {(each.objects["crate"].position[1], each.objects["water_source"].place) for each in varied} == {(8, 2j)}
    assert len({each.destinations[0].place for each in varied}) == len(varied)


def test_further_ranges_move_no_other_draw():
    more = draws(BASIC, 5, table_position_m=0.1, table_height_m=0.1, bottle_radius_m=0.01, bottle_colours=True)
    for plain, varied in zip(draws(BASIC, 5, table_position_m=0.1), more, strict=True):
        assert varied.robot_start_pose == plain.robot_start_pose and varied.bottles[0] != plain.bottles[0]
        assert [thing.place for thing in varied.objects.values()] == [thing.place for thing in plain.objects.values()]


def test_gap_that_leaves_room_to_turn_stays_that_wide():
    def narrowest(**ranges):
        varied = draws(scene({"delivery_destination": table(2.5, 2)}), table_position_m=0.4, **ranges)
        return min(outline(each.objects["water_source"]).distance(outline(each.destinations[0])) for each in varied)

    assert narrowest() >= 1.4 > narrowest(gap_m=0)


def test_table_near_an_edge_stays_on_its_platform_whatever_its_height():
    near_edge = terrace({"delivery_destination": raised(table(11.4, 2), 0.4)})
    varied = draws(near_edge, table_position_m=0.4, ground_height_share=0.25)
    assert fills([each.objects["platform"].top_m for each in varied], 0.4, 0.1)
    for each in varied:
        assert each.destinations[0].position[0] <= 11.505
        assert each.destinations[0].bottom_m == pytest.approx(each.objects["way_up"].top_m)


def test_bottle_sizes_fill_their_ranges():
    bottles = [each.bottles[0] for each in draws(BASIC, 40, bottle_radius_m=0.02, bottle_height_m=0.05)]
    assert fills([b.radius for b in bottles], 0.05, 0.02) and fills([b.height for b in bottles], 0.2, 0.05)
    assert [b.bottom_m for b in bottles] == pytest.approx([0.8] * 40)


def test_walker_sets_out_anywhere_on_its_way_in_either_direction_and_keeps_to_it():
    way = shapely.LineString([(6, 0), (8, 0), (8, 2)])
    crowd = scene({"passer": walker(6, 0, (8, 0), (8, 2), speed_m_s=1)})
    people = [each.walkers[0] for each in draws(crowd, 40, walker_start_share=1, walker_speed_m_s=0.3)]
    assert fills([way.project(shapely.Point(person.position[:2])) for person in people], 2, 2)
    assert fills([person.speed_m_s for person in people], 1, 0.3)
    assert {person.path[-1] for person in people} == {(6, 0), (8, 2)}
    assert all(shapely.LineString([p.position[:2], *p.path]).hausdorff_distance(way) < 1e-9 for p in people)


@pytest.mark.parametrize("rooms", [1, 2, 5])
def test_generated_rooms_are_closed_and_joined_by_their_doorways_alone(rooms):
    plan = {"length_m": 14, "width_m": [9, 10], "rooms": rooms, "doorway_m": 1.2, "furniture": 10}
    for varied in draws(scene(generate=plan), 5):
        walls = [solid for name, solid in varied.obstacles.items() if name.startswith("wall_")]
        assert len(walls) == 2 + 2 * rooms and len(varied.obstacles) > len(walls) + 5
        assert [len(FloorPlan(walls, 0).solid.buffer(m, join_style="mitre").interiors) for m in (0.59, 0.61)] == [
            1,
            rooms,
        ]
        things = [outline(solid) for solid in varied.obstacles.values() if solid not in walls]
        assert min(a.distance(b) for a, b in combinations(things, 2)) >= 1.4
        assert not shapely.intersects(FloorPlan(walls, 0).solid, things).any()


@pytest.mark.parametrize("name", ["cluttered", "unseen"])
def test_level_lidar_sees_all_furniture(name):
    assert min(solid.top_m for each in draws(load_scene(name)) for solid in each.obstacles.values()) > 0.65


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"variation": {"objects": {"water_sorce": {}}}}, "did you mean 'water_source'"),
        ({"variation": {"objects": {"water_source": {"height_m": 1}}}}, r"water_source.height_m: .*below 0.8"),
        ({"variation": {"bottle_radius_m": 0.05}}, r"bottle_radius_m: .*below 0.05"),
        ({"variation": {"table_yaw_rad": 20}}, "radians"),
        ({"generate": {"rooms": [3, 2]}}, r"\[lowest, highest\]"),
        ({"generate": {"rooms": 12}}, "at most 6"),
        ({"generate": {"width_m": 2}}, "at least smallest_room_m"),
        ({"generate": {"doorway_m": 3}}, "at most 2.8"),
        ({"generate": {}, "objects": {"crate": box(8, 8, 1, 1)}}, "only its tables and bottles"),
        ({"generate": {}, "objects": {"wall_1": table(8, 8)}}, "rename it"),
        ({"generate": {}, "bounds": {"x": [0, 9], "y": [0, 9]}}, "leave it out"),
    ],
)
def test_faulty_ranges_are_refused_with_what_would_do(keys, message):
    with pytest.raises(ValueError, match=message):
        scene(**keys)


def test_floor_plan_too_small_for_its_tables_is_refused():
    with pytest.raises(InputError, match=r"generate: .*no room for 'water_source'"):
        vary(scene(generate={"length_m": 2, "width_m": 2, "smallest_room_m": 2, "rooms": 1}), ROBOT, 0)
