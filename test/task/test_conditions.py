import numpy as np
import pytest

from dogbench.errors import InputError
from dogbench.task.conditions import Conditions, conditions_of, drawn, parse_conditions
from dogbench.task.scene import load_scene
from dogbench.task.variation import vary
from task.layouts import ROBOT, scene


def test_options_give_values_ranges_and_choices():
    options = ["friction=0.4..1", "lidar=off", "bottle_material = matte, mirror", "wind_n:=5", "shadows=true,false"]
    assert parse_conditions(options) == {
        "friction": [0.4, 1.0],
        "lidar": False,
        "bottle_material": ["matte", "mirror"],
        "wind_n": 5.0,
        "shadows": [True, False],
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["frction=1"], "did you mean 'friction'"),
        (["friction"], "friction=0.5"),
        (["friction=1", "friction=0.5"], "once"),
        (["friction=5"], "less than or equal to 2"),
        (["friction=nan"], "finite"),
        (["friction=0,5"], "plain number"),
        (["friction=1..0.5"], "lowest, highest"),
        (["friction=0.2..0.5..1"], "lowest, highest"),
        (["bottle_material=glass"], "'matte', 'mirror' or 'transparent'"),
        (["lidar=maybe"], "true or false"),
    ],
)
def test_faulty_option_is_refused_with_what_would_do(options, cause):
    with pytest.raises(InputError, match=f"^condition .*{cause}"):
        parse_conditions(options)


@pytest.mark.parametrize("given", [[], [1], [0.2, 0.5, 1], [[0.2, 1]], {"lowest": 1}, 0])
def test_faulty_range_in_a_scene_is_refused(given):
    with pytest.raises(ValueError, match="friction: "):
        scene(conditions={"friction": given})


def test_draws_fill_their_ranges_and_are_uncorrelated():
    ranges = parse_conditions(["friction=0.5..1", "light=0.5..1", "bottle_material=matte,mirror,transparent"])
    draws = [drawn(ranges, seed) for seed in range(300)]
    numbers = np.array([[draw["friction"], draw["light"]] for draw in draws])
    assert 0.5 <= numbers.min() < 0.51 and 0.99 < numbers.max() <= 1
    assert abs(np.corrcoef(numbers.T)[0, 1]) < 0.15
    assert {draw["bottle_material"] for draw in draws} == {"matte", "mirror", "transparent"}


@pytest.mark.parametrize("name", ["basic", "crowd", "unseen"])
def test_a_condition_moves_no_other_draw(name):
    def varied(**conditions):
        return vary(load_scene(name).model_copy(update={"conditions": conditions or None}), ROBOT, 3)

    one, more = varied(light=[0.5, 1.0]), varied(bottle_mass=[9.0, 10.0], light=[0.5, 1.0], lidar=False)
    assert one.conditions["light"] == more.conditions["light"]
    assert more.model_copy(update={"conditions": None}) == varied()


def test_what_is_not_set_has_its_default():
    assert conditions_of(None) == Conditions()
    assert conditions_of({"friction": [0.4, 1.0], "lidar": False}) == Conditions(friction=0.4, lidar=False)
