import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogbench.errors import InputError
from dogbench.task import shipped
from dogbench.task.robot import load_robot
from dogbench.task.scene import load_scene
from dogbench.task.task import load_task
from task.layouts import BASIC

SCENE = shipped.locate("scenes", "basic").read_text(encoding="utf-8")
ROBOT = shipped.locate("robots", "reference").read_text(encoding="utf-8")
TABLE = "dimensions: [1.0, 1.0, 0.8]"


def edited(folder, text, old="", new=""):
    assert old in text
    path = folder / "mine.yaml"
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    return path


def refusal(load, path):
    with pytest.raises(InputError) as caught:
        load(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message and len(message) < 400
    return message


def load_for_reference(path):
    return load_task(path, "reference")


def test_the_scene_that_users_already_have_is_basic():
    if not (data := os.environ.get("DOGBENCH_PUBLIC_DATA")):
        pytest.skip("DOGBENCH_PUBLIC_DATA does not name the folder that holds scenes/scene_water_delivery.yaml")
    assert load_for_reference(Path(data) / "scenes" / "scene_water_delivery.yaml").scene == BASIC


@pytest.mark.parametrize("name", shipped.names("scenes"))
def test_shipped_scene_can_be_done_and_survives_json(name):
    scene = load_for_reference(name).scene
    assert type(scene).model_validate_json(scene.model_dump_json()) == scene


def test_basic_scene_is_refused_for_go2_piper():
    message = refusal(lambda path: load_task(path, "go2_piper"), shipped.locate("scenes", "basic"))
    assert "too wide for the gripper" in message


@pytest.mark.parametrize(
    ("old", "new", "field", "cause"),
    [
        ("radius", "raduis", "objects.water_bottle.raduis", "did you mean 'radius'"),
        (TABLE, "dimensions: [1, -1, 0.8]", "objects.water_source.dimensions[1]", "greater than 0"),
        (TABLE, "dimensions: [1, 1]", "objects.water_source.dimensions[2]", "too short"),
        ("[1.5, 0.0, 0.0]", "[3, 2, 0]", "robot_start_pose.position", "inside 'delivery_destination'"),
        ("[1.5, 0.0, 0.0]", "[1.5, 0, 0.5]", "robot_start_pose.position", "z must be 0"),
        ("[0, 0, 0, 1]", "[1, 0, 0, 0]", "robot_start_pose.orientation", "[x, y, z, w]"),
        (TABLE, "dimensions: [2, 2, 0.8]", "objects.water_bottle.position", "out of reach"),
        ("radius: 0.05", "radius: 0.08", "objects.water_bottle.radius", "too wide"),
        ("mass: 0.5", "mass: 500", "objects.water_bottle.mass", "too heavy"),
        ("2.0, 0.9]", "2.0, 0.8]", "objects.water_bottle.position", "must be 0.9"),
        ("[0.0, 2.0, 0.9]", "[0, 4, 0.9]", "objects.water_bottle.position", "not over any table"),
        ("water_bottle:", "bottle:", "objects.water_bottle", "did you mean 'bottle'"),
        ("type: table", "type: desk", "objects.water_source.type", "'table', 'box'"),
        ("mass: 0.5", "mass: true", "objects.water_bottle.mass", "plain number"),
        ("mass: 0.5", "mass: !!float x", "objects.water_bottle.mass", "plain number"),
        ("mass: 0.5", "mass: 0.5 kg", "objects.water_bottle.mass", "without the unit"),
        ("mass: 0.5", "mass: 0,5", "objects.water_bottle.mass", "such as 0.5"),
        ("mass: 0.5", "mass: nan", "objects.water_bottle.mass", "finite"),
        ("mass: 0.5", "mass:", "objects.water_bottle.mass", "missing"),
        (TABLE, f"{TABLE}\n    yaw: 90", "objects.water_source.yaw", "90 degrees is 1.5708"),
        ("objects:", "variation: {start_yaw_rad: 30}\nobjects:", "variation.start_yaw_rad", "radians"),
        ("objects:", "variation: {bottle_along_edge_m: -1}\nobjects:", "variation.bottle_along_edge_m", "equal to 0"),
        ("objects:", "bounds: {x: [2, 4], y: [-1, 3]}\nobjects:", "bounds", "must contain the robot's start"),
        ("objects:", "bounds: {x: [0, 4], y: [1, 3]}\nobjects:", "bounds", "x = 1.5, y = 0"),
        ("objects:", "bounds: {x: [4, 0], y: [-1, 3]}\nobjects:", "bounds.x", "[min, max]"),
        ("objects:", "bounds: {x: [0, 4]}\nobjects:", "bounds.y", "missing"),
        ("objects:", "variation:\nobjects:", "variation", "write none"),
        ("1.0, 1.0, 0.8", "1.0\uff0c1.0\uff0c0.8", "objects.water_source.dimensions[0]", "fullwidth comma"),
        ("radius: ", "radius\uff1a", "line 12", "fullwidth colon"),
        ("type: table", "type\uff1atable", "line 6", "fullwidth colon"),
        ("scene_id: ", "scene_id:\xa0", "line 1", "no-break space"),
        ("    type", "\ttype", "line 6", "not tabs"),
        ("mass: 0.5", "mass: 0.5\n    mass: 1", "line 15", "given twice"),
    ],
)
def test_faulty_scene_gets_one_line_with_file_field_and_cause(tmp_path, old, new, field, cause):
    message = refusal(load_for_reference, edited(tmp_path, SCENE, old, new))
    assert f": {field}: " in message and cause in message


@pytest.mark.parametrize(
    ("old", "new", "field", "cause"),
    [
        ("mass_kg: 22.0", "mass: 22.0", "trunk.mass", "did you mean 'mass_kg'"),
        ("[-0.8, 0.8]", "[0.8, -0.8]", "legs.ranges_rad[0]", "[lower, upper]"),
        ("[-0.8, 0.8]", "[-45, 45]", "legs.ranges_rad[0][0]", "radians"),
        ("standing_height_m: 0.55", "standing_height_m: 0.9", "standing_height_m", "these legs stand between"),
        ("working_reach_m: 1.15", "working_reach_m: 2", "working_reach_m", "1.320 m"),
        ("[0.0, -2.7,", "[0.0, 2.7,", "arm.stowed_rad[1]", "outside the range"),
    ],
)
def test_faulty_robot_gets_one_line_with_file_field_and_cause(tmp_path, old, new, field, cause):
    message = refusal(load_robot, edited(tmp_path, ROBOT, old, new))
    assert f": {field}: " in message and cause in message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scene_id", "\ufeff---\nscene_id"),
        ("mass: 0.5", "mass: '0.5'"),
        ("mass: 0.5", "mass: 5e-1"),
        ("300.0", "0300"),
        ("300.0", ""),
        ("false", "No"),
        (TABLE, f"<<: {{{TABLE}}}"),
    ],
)
def test_other_spellings_give_the_same_scene(tmp_path, old, new):
    assert load_scene(edited(tmp_path, SCENE, old, new)) == BASIC


@pytest.mark.parametrize("name", ["007", "1.10", "2024-01-02", "no"])
def test_scene_id_is_kept_as_typed(tmp_path, name):
    assert load_scene(edited(tmp_path, SCENE, "water_delivery_001", name)).scene_id == name


@pytest.mark.parametrize("level", ["[{0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}]}}"])
def test_alias_bomb_is_refused(tmp_path, level):
    lines = ["a0: &a0 {x: 1}", *(f"a{n + 1}: &a{n + 1} {level.format(f'*a{n}')}" for n in range(14))]
    assert "aliases" in refusal(load_scene, edited(tmp_path, "\n".join(lines)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"- 1", "should be keys with values"),
        (b"a: 1\n---\nb: 1", "several YAML documents"),
        (b"objects: &a [*a]", "nested too deeply"),
        (SCENE.encode("gbk"), "save it as UTF-8"),
        (b"#" * 1_000_001, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_that_is_no_scene_is_refused(tmp_path, content, cause):
    (tmp_path / "mine.yaml").write_bytes(content)
    assert cause in refusal(load_scene, tmp_path / "mine.yaml")


def test_unknown_name_lists_the_shipped_ones():
    assert "basic" in refusal(load_scene, "basci")


@given(st.integers(0, len(SCENE)), st.integers(0, 8), st.text(":-[]{}&*!,#'\n 09e.", max_size=4))
def test_any_slip_of_the_hand_loads_or_names_the_file(tmp_path, at, cut, typed):
    path = edited(tmp_path, SCENE[:at] + typed + SCENE[at + cut :])
    try:
        assert load_for_reference(path).scene.bottles
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
