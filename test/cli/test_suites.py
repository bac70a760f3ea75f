import pytest

from dogbench.errors import InputError
from dogbench.runs.plan import Plan
from dogbench.runs.setups import episodes_of
from dogbench.task import shipped
from programs import UNRULY, as_json, dogbench, saved, short_scene

SUITE = """
name: 我们的
version: 2
seed: 7
episodes: 2
variation: {table_position_m: 0.3}
conditions: {friction: [0.8, 1.0]}
scenes:
  - basic
  - {scene: scene.yaml, name: hurried, episodes: 1, seed: 3, conditions: {latency_s: 0.04}}
"""


@pytest.fixture
def suite(tmp_path):
    (home := tmp_path / "our suites").mkdir()
    short_scene(home, 2)
    (home / "suite.yaml").write_text(SUITE, encoding="utf-8")
    return home / "suite.yaml"


def test_suite_gives_results_by_scene_and_overall(suite, tmp_path):
    done = dogbench("run", "--suite", suite, "--out", "o", folder=tmp_path)
    assert done.returncode == 0, done.stderr
    assert all(words in done.stdout for words in ("suite 我们的 v2", "hurried", "3 attempted"))
    result = saved(tmp_path / "o")
    assert [(e["scene"], e["seed"]) for e in result["episodes"]] == [("basic", 7), ("basic", 8), ("hurried", 3)]
    assert {name: summary["delivered"] for name, summary in result["scenes"].items()} == {"basic": 2, "hurried": 0}
    assert (result["suite"], result["summary"]["delivered"]) == ("我们的 v2", 2)
    frictions = [e["conditions"]["friction"] for e in result["episodes"]]
    assert (len(set(frictions)), min(frictions) >= 0.8, result["episodes"][2]["conditions"]["latency_s"]) == (
        3,
        True,
        0.04,
    )
    assert as_json("score", "o", folder=tmp_path) == result


def test_a_changed_suite_does_not_pass_for_the_suite(suite):
    def names(**changes):
        return {setups.unvaried.suite for setups, _ in episodes_of(Plan(suite=str(suite), **changes))}

    assert names() == {"我们的 v2"}
    assert names(suite_episodes=1) == names(suite_seed=0) == names(conditions=("wind_n=1",)) == {"我们的 v2 (altered)"}


@pytest.mark.parametrize("name", shipped.names("suites"))
def test_shipped_suite_draws_each_of_its_scenes(name):
    firsts = {setups.unvaried.part: (setups, seed) for setups, seed in episodes_of(Plan(suite=name))}
    assert len(firsts) >= 4
    assert all(setups.for_seed(seed).scene != setups.unvaried.scene for setups, seed in firsts.values())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--suite", "standart"], "quick, standard"),
        (["--suite", "quick", "--scene", "basic"], "not both"),
        (["--track", "onbord"], "must be state or onboard"),
        (["--track", "onboard"], "needs true poses"),
        (["--condition", "fiction=1"], "did you mean 'friction'"),
        (["--condition", "friction=1..0.5"], "[lowest, highest]"),
        (["--condition", "bottle_material=glass"], "'transparent'"),
    ],
)
def test_bad_option_gets_one_line(options, words, tmp_path):
    done = dogbench("run", *options, folder=tmp_path)
    assert (done.returncode, words in done.stderr, len(done.stderr.splitlines())) == (2, True, 1), done.stderr
    assert not (tmp_path / "bags").exists()


def test_users_agent_gets_its_sensors_in_its_own_process(tmp_path):
    (episode,) = as_json("run", "--agent", f"{UNRULY}:Peers", "--condition", "dropped_frames=0.3", folder=tmp_path)[
        "episodes"
    ]
    assert (episode["track"], episode["outcome"], episode["measures"]["path_length_m"] > 0.1) == (
        "onboard",
        "stopped",
        True,
    )


def test_suite_s_variation_is_checked_and_keeps_what_it_does_not_name(tmp_path):
    def first(variation):
        path = tmp_path / "s.yaml"
        path.write_text(
            f"{{name: s, version: 1, episodes: 1, scenes: [{{scene: cluttered, name: dark}}], variation: {variation}}}"
        )
        return episodes_of(Plan(suite=str(path)))[0][0].unvaried

    own, changed = first("{}"), first("{objects: {chair: {position_m: 0.1}}}")
    assert changed.scene.variation.objects.keys() == own.scene.variation.objects.keys() > {"chair"}
    assert (changed.part, changed.scene.scene_id) == ("dark", "cluttered")
    for wrong in ("{objects: {chiar: {position_m: 0.1}}}", "{table_height_m: 2}"):
        with pytest.raises(InputError, match=r"s.yaml: scenes\[0\]: variation"):
            first(wrong)
