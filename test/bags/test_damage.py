"""Damaged bags give what is left with a note, or an error. DOGBENCH_DAMAGE_SEEDS widens the sweep."""

import os
import random
from dataclasses import replace

import pytest
import zstandard
from mcap.reader import make_reader

import foreign
from dogbench.bags.inventory import take_inventory
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode, read_episodes
from dogbench.errors import InputError
from dogbench.scoring.score import score
from foreign import OURS, delivery, figures, like, ours, says, scored, write_mcap, write_rosbag2

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(int(os.environ.get("DOGBENCH_DAMAGE_SEEDS", "25")))


def damaged(data, seed):
    """Both ends, where the structure lies, are hit as often as all the rest."""
    dice, data = random.Random(seed), bytearray(data)
    for _ in range(dice.choice([1, 1, 1, 3, 30])):
        near = dice.randrange(min(len(data), dice.choice([200, 8000, 30_000])))
        at = dice.choice([near, len(data) - 1 - near, dice.randrange(len(data)), dice.randrange(len(data))])
        size = min(dice.choice([1, 4, 8, 512, 4096]), len(data) - at)
        if seed % 5 == 0:
            return data[:at]
        flipped = bytes([data[at] ^ 1 << dice.randrange(8)])
        new = [flipped, bytes(size), b"\xff" * size, dice.randbytes(size)][seed % 5 - 1]
        data[at : at + len(new)] = new
    return data


def results(path):
    """``None`` for a refusal."""
    try:
        take_inventory(path, Overrides())
        return [score(one.episode) for one in read_episodes(path)]
    except InputError:
        return None


def ours_in_ros1(path):
    def converted(message):
        return replace(message, content=bytes(foreign.store().cdr_to_ros1(message.cdr, message.type)))

    return foreign.write_ros1(path, map(converted, ours())).read_bytes()


def stored(path, messages, **how):
    return next(write_rosbag2(path, messages, **how).glob("*.db3*")).read_bytes()


CHECKSUMMED = {"ours": lambda _: OURS.read_bytes(), "ours, zstd file": lambda _: zstandard.compress(OURS.read_bytes())}
UNCHECKED = {
    "sqlite3": lambda path: stored(path, ours()),
    "sqlite3, zstd file": lambda path: stored(path, ours(), compression="FILE"),
    "ROS 1": ours_in_ros1,
    "foreign sqlite3, zstd by message": lambda path: stored(path, delivery(), compression="MESSAGE"),
    "foreign MCAP": lambda path: write_mcap(path, delivery(), use_chunking=False, enable_crcs=False).read_bytes(),
}


@pytest.mark.parametrize("name", CHECKSUMMED)
def test_our_damaged_mcap_is_never_silently_wrong(tmp_path, name):
    data, whole, path = CHECKSUMMED[name](None), score(read_episode(OURS)), tmp_path / "hurt"
    for seed in SEEDS:
        path.write_bytes(damaged(data, seed))
        for result in results(path) or ():
            assert result == whole or says(result, "hurt: ") or says(result, "could not be decoded"), seed


@pytest.mark.parametrize("name", UNCHECKED)
def test_damage_without_checksums_gives_a_result_in_range_or_a_refusal(tmp_path, name):
    data, path = UNCHECKED[name](tmp_path / "whole"), tmp_path / "hurt"
    assert results(tmp_path / "whole")
    for seed in SEEDS:
        path.write_bytes(damaged(data, seed))
        assert all(0 <= (result.score or 0) <= 1 for result in results(path) or ()), seed


def chunks_of(path):
    with path.open("rb") as file:
        return make_reader(file).get_summary().chunk_indexes


def test_truncated_mcap_is_read_up_to_its_last_whole_chunk(tmp_path):
    last_whole, cut = chunks_of(OURS)[4:6]
    (tmp_path / "cut.mcap").write_bytes(OURS.read_bytes()[: cut.chunk_start_offset + cut.chunk_length - 1])
    episode = read_episode(tmp_path / "cut.mcap")
    result = score(episode)
    assert max(s.t_ns[-1] for s in (episode.base, episode.imu, *episode.joints)) == last_whole.message_end_time
    assert (result.outcome, result.score) == ("harness_error", None)
    assert says(result, "cut short")


def test_delivery_before_the_cut_stands(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", delivery(), chunk_size=10_000)
    path.write_bytes(path.read_bytes()[: chunks_of(path)[-2].chunk_start_offset + 50])
    result = scored(path)
    assert figures(result) == like()
    assert says(result, "cut short")


@pytest.mark.parametrize("whose", ["ours", "foreign"])
def test_corrupt_chunk_is_not_standing_still(tmp_path, whose):
    source = OURS if whose == "ours" else write_mcap(tmp_path / "a.mcap", delivery())
    chunk, data = chunks_of(source)[2], bytearray(source.read_bytes())
    data[chunk.chunk_start_offset + chunk.chunk_length // 2] ^= 0xFF
    (tmp_path / "hurt.mcap").write_bytes(data)
    result = scored(tmp_path / "hurt.mcap")
    assert (result.measures.path_length_m, result.measures.energy_j) == (None, None)
    assert says(result, "corrupt chunk")


@pytest.mark.parametrize("summary_too", [False, True])
def test_chunk_that_zeros_have_emptied_is_missed(tmp_path, summary_too):
    data, at = bytearray(OURS.read_bytes()), chunks_of(OURS)[2].chunk_start_offset + 9
    data[at : at + 512] = bytes(512)
    data[-100] ^= summary_too
    (tmp_path / "hurt.mcap").write_bytes(data)
    assert says(score(read_episode(tmp_path / "hurt.mcap")), "hurt.mcap: ")


def test_corrupt_message_index_loses_nothing(tmp_path):
    data = bytearray(OURS.read_bytes())
    for offset in chunks_of(OURS)[2].message_index_offsets.values():
        data[offset + 23] ^= 1
    (tmp_path / "hurt.mcap").write_bytes(data)
    assert score(read_episode(tmp_path / "hurt.mcap")) == score(read_episode(OURS))


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
@pytest.mark.parametrize("left", [0, 200])
def test_last_file_of_a_split_bag_that_lost_power_spares_the_others(tmp_path, suffix, left):
    folder = foreign.write_split(tmp_path / "bag", [delivery()[:-40], delivery()[-40:]], suffix)
    os.truncate(folder / f"part_1{suffix}", left)
    result = scored(folder)
    assert figures(result) == like()
    assert says(result, f"part_1{suffix}")


def test_messages_that_cannot_be_decoded_are_counted(tmp_path):
    messages = [replace(m, content=m.cdr[:-9]) if m.topic == "/joint_states" else m for m in delivery()]
    result = scored(write_mcap(tmp_path / "a.mcap", messages))
    assert result.measures.energy_j is None
    assert says(result, "326 joints messages could not be decoded")
