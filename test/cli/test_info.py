import pytest

import foreign
from dogbench.bags.inventory import take_inventory
from dogbench.bags.overrides import Overrides
from foreign import OURS, WALL_NS, delivery, merged, story, time_s, write_mcap
from programs import as_json, dogbench


def test_json_gives_real_counts_rates_gaps_offsets_and_roles(tmp_path):
    messages = [m for m in delivery() if m.topic != "/imu" or not 4 < time_s(m) < 6]
    messages = foreign.restamped(messages, lambda t: WALL_NS + t - 1223 * 10**9, "/joint_states")
    camera = [foreign.Message("/camera", "sensor_msgs/msg/Image", WALL_NS + n * 10**8, b"junk") for n in range(11)]
    foreign.write_rosbag2(tmp_path / "bag", merged(messages, camera), silent=[("/scan", "sensor_msgs/msg/LaserScan")])

    found = as_json("info", "bag", "--scene", "basic", folder=tmp_path)
    keys = ("messages", "rate_hz", "gaps", "longest_gap_s", "clock_offset_s", "role")
    assert {topic["name"]: tuple(topic[key] for key in keys) for topic in found["topics"]} == {
        "/camera": (11, 10, 0, 0.1, None, None),
        "/imu": (277, pytest.approx(276 / 13, abs=1e-3), 1, 2, 0, "imu"),
        "/joint_states": (326, 25, 0, 0.04, 1223, "joints"),
        "/mocap/bottle": (326, 25, 0, 0.04, 0, "bottle"),
        "/odom": (326, 25, 0, 0.04, 0, "base"),
        "/scan": (0, None, 0, None, None, None),
    }
    assert (found["messages"], found["duration_s"], found["topics"][0]["type"]) == (1266, 13, "sensor_msgs/msg/Image")
    unmeasured = [name for name, measurable in found["metrics"].items() if not measurable]
    assert unmeasured == ["path_efficiency", "collision_safety"]  # no robot file, no contacts


def test_text_lists_candidates_instead_of_refusing(tmp_path):
    write_mcap(tmp_path / "a.mcap", merged(delivery(), foreign.odometry(story().base, "/wheels")))
    done = dogbench("info", "a.mcap", folder=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "1,630 messages over 13.00 s")
    assert "base could be /odom or /wheels" in done.stdout
    assert "can be measured: energy_efficiency" in done.stdout


def test_two_robots_in_tf_are_listed_instead_of_refused(tmp_path):
    robots = (foreign.tf(story().base, "map", f"{name}/base_link") for name in "ab")
    found = take_inventory(write_mcap(tmp_path / "a.mcap", merged(*robots)), Overrides())
    assert found.messages == 652
    assert "a/base_link or b/base_link" in found.notes[0]


def test_every_metric_can_be_measured_in_our_own_bag():
    found = take_inventory(OURS, Overrides())
    assert (list(found.metrics.values()), len(found.episodes), found.notes) == ([True] * 8, 1, [])


def test_damage_is_told(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(OURS.read_bytes()[:100_000])
    assert "cut short" in take_inventory(tmp_path / "cut.mcap", Overrides()).notes[0]


def test_what_is_no_bag_is_refused_in_one_line(tmp_path):
    done = dogbench("info", tmp_path, folder=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
