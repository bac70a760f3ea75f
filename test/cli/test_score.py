import json
import shutil
import subprocess
import sys

import pytest

import foreign
from programs import ROOT, SAMPLE, as_json, dogbench, saved


def test_stored_sample_scores_as_it_did_when_it_was_recorded(tmp_path):
    (now,), (then,) = as_json("score", SAMPLE, folder=tmp_path)["episodes"], saved(SAMPLE)["episodes"]
    assert (now["outcome"], now["reason"]) == ("delivered", then["reason"])
    # Another processor or NumPy may round the last digits differently.
    assert now["score"] == pytest.approx(then["score"], rel=1e-9)
    measured = {name: value for name, value in then["measures"].items() if value is not None}
    assert {name: now["measures"][name] for name in measured} == pytest.approx(measured, rel=1e-9)


def test_scoring_imports_neither_ros_nor_a_simulator():
    code = f"""
import atexit, sys
from dogbench.cli.main import main
atexit.register(lambda: print(sorted({{"pybullet", "rclpy", "scipy"}} & set(sys.modules))))
sys.argv[1:] = ["score", {str(SAMPLE)!r}]
main()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("1 delivered\n[]\n")


def test_other_rules_change_the_score_and_are_named(tmp_path, run):
    (before,) = saved(SAMPLE)["episodes"]
    (after,) = as_json("score", SAMPLE, "--rules", "strict.yaml", folder=tmp_path)["episodes"]
    assert (after["rules"], after["metrics"]["energy_efficiency"]) == ("strict", 0)
    assert after["score"] == pytest.approx(before["score"] - 0.05 * before["metrics"]["energy_efficiency"])
    assert after["rules_fingerprint"] != before["rules_fingerprint"]


@pytest.mark.parametrize("path", ["nowhere", ".", ROOT / "LICENSE"])
def test_what_is_no_bag_is_refused_in_one_line(tmp_path, path):
    done = dogbench("score", path, folder=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.fixture
def run(tmp_path):
    """A run folder of three episodes, and rules under which energy earns nothing."""
    for number in range(3):
        shutil.copytree(SAMPLE / "episode_0000", tmp_path / "run" / f"episode_{number:04}")
    text = (ROOT / "config" / "rules" / "v1.yaml").read_text()
    (tmp_path / "strict.yaml").write_text(text.replace("name: v1", "name: strict").replace("5000", "10"))
    return tmp_path / "run"


def test_run_is_scored_alike_by_one_worker_and_by_two_despite_an_emptied_bag(tmp_path, run):
    (run / "episode_0001" / foreign.OURS.name).write_bytes(b"")
    one, two = (as_json("score", run, "--rules", "strict.yaml", "--workers", n, folder=tmp_path) for n in (1, 2))
    assert one == two
    assert [episode["outcome"] for episode in two["episodes"]] == ["delivered", "harness_error", "delivered"]
    assert two["summary_before"]["score"] == pytest.approx(saved(SAMPLE)["episodes"][0]["score"])


def test_old_and_new_scores_stand_side_by_side(tmp_path, run):
    (then,) = saved(SAMPLE)["episodes"]
    old, loss = then["score"], 0.05 * then["metrics"]["energy_efficiency"]
    lines = dogbench("score", run, "--rules", "strict.yaml", folder=tmp_path).stdout.splitlines()
    rows = [line.split()[-3:] for line in lines if line.split()[:1] in (["episode_0002"], ["all"])]
    assert rows == [[f"{old:.3f}", f"{old - loss:.3f}", f"{-loss:.3f}"]] * 2


def test_window_is_refused_for_a_whole_run(tmp_path, run):
    done = dogbench("score", run, "--end", 3, folder=tmp_path)
    assert done.returncode == 2
    assert "one bag, and 3 were given" in done.stderr


def test_foreign_bag_is_scored_by_its_options(tmp_path):
    odometry = foreign.only(foreign.delivery(), "/odom")
    wheels = foreign.odometry(foreign.story().base.rows(slice(5)), "/wheels")
    foreign.write_rosbag2(tmp_path / "bag", foreign.merged(odometry, wheels))
    (tmp_path / "marks.yaml").write_text("- {kind: grasped, time_s: 5}\n- {kind: delivered, time_s: '0:10'}\n")
    options = ("score", "bag", "--scene", "basic", "--marks", "marks.yaml", "--start", 1, "--end", 12, "--json")

    refused = dogbench(*options, folder=tmp_path)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "base could be /odom or /wheels" in refused.stderr
    (result,) = json.loads(dogbench(*options, "--topic", "base=/odom", folder=tmp_path).stdout)["episodes"]
    assert (result["outcome"], result["start_s"], result["measures"]["duration_s"]) == ("delivered", 1, 9)


def test_list_names_what_ships(tmp_path):
    listed = as_json("list", folder=tmp_path)
    assert {"reference", "idle"} <= set(listed["agents"])
    assert "basic" in listed["scenes"]
    assert "室内送水" in dogbench("list", folder=tmp_path).stdout
