"""What is no bag, or would unpack to gigabytes, is refused; what is merely fragmented is read."""

import bz2
import os
import resource
import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing
from dataclasses import replace
from functools import cache

import pytest
import zstandard

import foreign
from dogbench.bags.reading import read_episode, read_episodes
from dogbench.errors import InputError
from dogbench.task.marks import Mark
from foreign import ODOMETRY, Message, delivery, figures, like, only, scored, write_mcap, write_rosbag2
from programs import dogbench
from synthetic import mark

MB = 2**20


@cache
def zeros(megabytes, says_its_size=False):
    packer = zstandard.ZstdCompressor(1).compressobj(megabytes * MB if says_its_size else -1)
    return b"".join([*(packer.compress(bytes(MB)) for _ in range(megabytes)), packer.flush()])


def record(opcode, content):
    return struct.pack("<BQ", opcode, len(content)) + content


def chunk(claimed, data, compression=b"zstd"):
    head = struct.pack("<16xQII", claimed, 0, len(compression)) + compression + struct.pack("<Q", len(data))
    return record(6, head + data)


def mcap_of(*records):
    return lambda path: path.write_bytes(b"\x89MCAP0\r\n" + record(1, bytes(8)) + b"".join(records))


def odometry_of(*contents):
    return lambda path: write_rosbag2(path, [Message("/odom", ODOMETRY, 1, content) for content in contents])


def other_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE recipes (name)")


def ros1_bomb(path):
    """The chunk is padded to its old length, so that the index stays valid."""
    data = foreign.write_ros1(path, delivery()[:400], "BZ2").read_bytes()
    bomb, at = bz2.compress(bytes(257 * MB)), data.index(b"BZh")
    path.write_bytes(data[:at] + bomb + data[at + len(bomb) :])


def many_packed_files(path):
    path.mkdir()
    for number in range(20):
        (path / f"bag_{number}.mcap.zstd").write_bytes(zeros(100))


REFUSED = {
    "nothing": (lambda _: None, "no such bag"),
    "empty file": (lambda path: path.touch(), "is empty"),
    "text": (lambda path: path.write_text("hello"), "not an MCAP, sqlite3 or ROS 1 bag"),
    "empty folder": (lambda path: path.mkdir(), "not a bag"),
    "FIFO": (os.mkfifo, "not a file or a folder"),
    "folder of FIFOs": (lambda p: [p.mkdir(), os.mkfifo(p / "metadata.yaml"), os.mkfifo(p / "a.mcap")], "not a bag"),
    "other database": (other_database, "not a bag"),
    "empty MCAP": (lambda path: write_mcap(path, []), "the bag is empty"),
    "empty sqlite3": (lambda path: write_rosbag2(path, [], silent=[("/odom", ODOMETRY)]), "the bag is empty"),
    "empty ROS 1": (lambda path: foreign.write_ros1(path, []), "the bag is empty"),
    "only chatter": (lambda path: write_mcap(path, [Message("/a", "std_msgs/msg/String", 1, {})]), "nothing to score"),
    "chunk that claims": (mcap_of(chunk(8000 * MB, b"tiny")), "8,000 MB, more than the limit"),
    "chunk that lies": (lambda path: mcap_of(chunk(1000, zeros(100) * 40))(path), "corrupt chunk"),
    "many chunks": (lambda path: mcap_of(*[chunk(100 * MB, zeros(100))] * 100)(path), "limit"),
    "file that claims": (lambda path: path.write_bytes(zeros(300, True)), "limit"),
    "file that turns out": (lambda path: path.write_bytes(zeros(100) * 40), "limit"),
    "many files": (many_packed_files, "limit"),
    "message that claims": (lambda path: odometry_of(zeros(300, True))(path), "limit"),
    "message that turns out": (lambda path: odometry_of(zeros(100))(path), "limit"),
    "many messages": (lambda path: odometry_of(*[zeros(3, True)] * 1000)(path), "limit"),
    "ROS 1 chunk": (ros1_bomb, "limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_names_the_bag_and_the_cause(tmp_path, name):
    make, words = REFUSED[name]
    make(tmp_path / "input")
    with pytest.raises(InputError, match=f"input: .*{words}"):
        read_episode(tmp_path / "input")


@pytest.mark.parametrize("name", ["FIFO", "empty sqlite3", "chunk that claims"])
def test_command_refuses_in_one_line_with_status_2(tmp_path, name):
    make, words = REFUSED[name]
    make(tmp_path / "input")
    done = dogbench("score", "input", folder=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_blank_camera_is_no_bomb(tmp_path):
    black = bytes(MB)
    frames = [Message("/camera", "sensor_msgs/msg/Image", m.log_ns, black) for m in only(delivery(), "/odom")]
    path = write_mcap(tmp_path / "a.mcap", foreign.merged(delivery(), frames), chunk_size=4 * MB)
    assert figures(scored(path)) == like()


def test_index_that_repeats_one_message_does_not_multiply_it(tmp_path):
    def text(word):
        return struct.pack("<I", len(word)) + word

    names = record(3, b"\1\0" + text(ODOMETRY.encode()) + text(b"ros2msg") + text(b""))
    names += record(4, b"\1\0\1\0" + text(b"/odom") + text(b"cdr") + text(b""))
    content = record(5, b"\1\0" + bytes(20) + delivery()[0].cdr)
    index = record(7, b"\1\0" + text(bytes(16 * 1000)))
    mcap_of(names, chunk(len(content), content, b""), index, chunk(0, b"", b""))(tmp_path / "a.mcap")
    assert len(read_episode(tmp_path / "a.mcap").base) == 1


def test_new_frame_in_every_message_is_refused(tmp_path):
    messages = [
        replace(m, content=m.content | {"header": foreign.header(m.log_ns, f"frame{number}")})
        for number, m in enumerate(only(delivery(), "/odom"))
    ]
    with pytest.raises(InputError, match="/odom has 326 different frames or sets of joints, more than the limit"):
        read_episode(write_mcap(tmp_path / "a.mcap", messages))


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
def test_split_bag_may_have_more_files_than_can_be_open(tmp_path, suffix):
    folder = foreign.write_split(tmp_path / "bag", [delivery(), delivery()[-1:]], suffix)
    for number in range(2, 100):
        shutil.copy(folder / f"part_1{suffix}", folder / f"part_{number}{suffix}")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
    try:
        result = scored(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (figures(result), len(result.notes)) == (like(), 2)


def test_memory_grows_no_faster_than_episodes_and_marks(tmp_path):
    def peak(count):
        limits = [mark(n / 100, "stop" if n % 2 else "start") for n in range(2 * count)]
        path = write_mcap(tmp_path / "a.mcap", foreign.merged(delivery()[:1], foreign.events(*limits)))
        overrides = foreign.in_scene(marks=[Mark(kind="no_fall", detail=str(n)) for n in range(count)])
        tracemalloc.start()
        try:
            assert len(read_episodes(path, overrides)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200) < 5 * peak(50)
