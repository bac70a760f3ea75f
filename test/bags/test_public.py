"""Bags that other people recorded. The expected figures are those of each SOURCE.txt."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from dogbench.bags.inventory import take_inventory
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode
from dogbench.scoring.score import score

if "DOGBENCH_PUBLIC_DATA" not in os.environ:
    pytest.skip("DOGBENCH_PUBLIC_DATA is not set", allow_module_level=True)

BAGS = Path(os.environ["DOGBENCH_PUBLIC_DATA"], "bags")
# Where rosbags fails or miscounts, by the start of the bag's name.
TRUTH = {
    "talker": {"/topic": 10, "/rosout": 10},
    "convert_a": {"/a_empty": 100, "/b_basictypes": 50},
    "mcap_no_metadata": {"/chatter": 3177},
    "sqlite3_no_metadata": {"/chatter": 3177},
    "bag_with_topics": {f"/test_service{n}/_service_event": 4 for n in (1, 2)} | {"/test_topic1": 1, "/test_topic2": 1},
}
SECTIONS = {
    f"{source.parent.name}/{section.split()[0]}": section
    for source in sorted(BAGS.glob("*/SOURCE.txt"))
    for section in source.read_text().split("\n## ")[1:]
}


def expected_counts(name):
    listed = {f"/{topic}": int(n) for topic, n in re.findall(r"^  /?(\S+)  \S+  (\d+)", SECTIONS[name], re.MULTILINE)}
    return +Counter(next((truth for start, truth in TRUTH.items() if Path(name).name.startswith(start)), listed))


def counts(path):
    return +Counter({topic.name: topic.messages for topic in take_inventory(path, Overrides()).topics})


@pytest.mark.parametrize("name", SECTIONS)
def test_bag_opens_with_its_true_counts_as_a_folder_and_as_bare_files(name):
    path = BAGS / name
    files = [file for file in path.glob("*") if file.suffix in (".mcap", ".db3", ".zstd")] or [path]
    assert counts(path) == expected_counts(name)
    assert sum(map(counts, files), Counter()) == expected_counts(name)


@pytest.mark.parametrize("name", ["ros1_robot_localization/test1.bag", "ros1_robot_localization/test2.bag"])
def test_path_length_agrees_with_evo(name):
    length_m, duration_s = map(float, re.search(r"path length (\S+) m, duration (\S+) s", SECTIONS[name]).groups())
    result = score(read_episode(BAGS / name))
    assert (result.outcome, result.measures.falls) == ("unjudged", 0)
    assert result.measures.path_length_m == pytest.approx(length_m, rel=0.01)
    assert result.measures.duration_s == pytest.approx(duration_s, abs=0.05)


def test_simulated_stamps_show_as_a_clock_offset():
    offsets = [t.clock_offset_s for t in take_inventory(BAGS / "abitobot_jazzy_mcap" / "bag", Overrides()).topics]
    assert offsets == pytest.approx([1746806362.6526, 1746806362.6573], abs=1e-3)
