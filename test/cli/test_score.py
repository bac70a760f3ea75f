import subprocess
import sys

import pytest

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


def test_other_rules_change_the_score_and_are_named(tmp_path):
    text = (ROOT / "config" / "rules" / "v1.yaml").read_text()
    (tmp_path / "strict.yaml").write_text(text.replace("name: v1", "name: strict").replace("5000", "10"))
    (before,) = saved(SAMPLE)["episodes"]
    (after,) = as_json("score", SAMPLE, "--rules", "strict.yaml", folder=tmp_path)["episodes"]
    assert (after["rules"], after["metrics"]["energy_efficiency"]) == ("strict", 0)
    assert after["score"] == pytest.approx(before["score"] - 0.05 * before["metrics"]["energy_efficiency"])
    assert after["rules_fingerprint"] != before["rules_fingerprint"]


@pytest.mark.parametrize("path", ["nowhere", ".", ROOT / "LICENSE"])
def test_what_is_no_bag_is_refused_in_one_line(tmp_path, path):
    done = dogbench("score", path, folder=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_list_names_what_ships(tmp_path):
    listed = as_json("list", folder=tmp_path)
    assert {"reference", "idle"} <= set(listed["agents"])
    assert "basic" in listed["scenes"]
    assert "室内送水" in dogbench("list", folder=tmp_path).stdout
