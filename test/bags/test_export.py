import os
from dataclasses import replace
from pathlib import Path

import pytest

import synthetic
from dogbench.bags.bag import open_bag
from dogbench.bags.export import export
from dogbench.bags.reading import read_episode
from dogbench.scoring.score import score
from writer_contract import BAG


def truncated(tmp_path):
    data = next(BAG.glob("*.mcap")).read_bytes()
    (tmp_path / "cut.mcap").write_bytes(data[: len(data) // 2])
    return read_episode(tmp_path / "cut.mcap")


def public(name):
    if "DOGBENCH_PUBLIC_DATA" not in os.environ:
        pytest.skip("DOGBENCH_PUBLIC_DATA is not set")
    return read_episode(Path(os.environ["DOGBENCH_PUBLIC_DATA"], "bags", name))


SOURCES = {
    "ours": lambda _: read_episode(BAG),
    "truncated": truncated,
    "with losses": lambda _: replace(read_episode(BAG), lost=frozenset({"contacts"}), notes=("one was lost",)),
    "without events": lambda _: replace(synthetic.noisy(synthetic.episode()), events=()),
    "ROS 1": lambda _: public("ros1_robot_localization/test2.bag"),
    "without a base": lambda _: public("abitobot_jazzy_mcap/bag"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_copy_for_replay_scores_as_its_source_to_the_last_digit(tmp_path, source):
    episode = SOURCES[source](tmp_path)
    export(episode, tmp_path / "copy", 5 * 10**9, bottles=8)
    assert score(read_episode(tmp_path / "copy")) == score(episode)


def test_copy_for_replay_holds_no_command_topic(tmp_path):
    export(read_episode(BAG), tmp_path / "copy", 10**9)
    with open_bag(tmp_path / "copy") as bag:
        names = {topic.name for topic in bag.topics}
    assert names == {"/truth/odom", "/truth/bottle", "/joint_states", "/imu/data", "/contacts", "/episode/events"}
