"""One delivery gives one result, however it is stored."""

import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import pytest
import yaml
from mcap.writer import CompressionType, IndexType

import foreign
from dogbench.errors import InputError
from foreign import Message, delivery, figures, like, says, scored, write_mcap, write_ros1, write_rosbag2, write_split

BARE = {"index_types": IndexType.NONE, "use_statistics": False, "use_summary_offsets": False}
BARE |= {"repeat_channels": False, "repeat_schemas": False}


@cache
def cluttered():
    """With a camera whose bytes are garbage and a topic whose definition cannot be parsed."""
    noise, kinds = random.Random(0), {"/camera": "sensor_msgs/msg/Image", "/odd": "vendor/msg/Odd"}
    clutter = [
        Message(topic, kind, message.log_ns, noise.choice([b"", b"\x28\xb5\x2f\xfd"]) + noise.randbytes(size))
        for size, message in enumerate(delivery()[::20])
        for topic, kind in kinds.items()
    ]
    return foreign.merged(delivery(), clutter)


def in_parts(messages, count):
    size = len(messages) // count + 1
    return [messages[first : first + size] for first in range(0, len(messages), size)]


def sqlite_without_definitions(path, messages):
    with closing(sqlite3.connect(next(write_rosbag2(path, messages).glob("*.db3")))) as database:
        database.execute("DROP TABLE message_definitions")
    return path


def sqlite_of_killed_writer(path, messages):
    """A copy taken while the writer is open holds what a kill would leave: most messages are only in the log."""
    source = write_rosbag2(path.with_name("live"), messages)
    with closing(sqlite3.connect(source / "live.db3")) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 100; VACUUM; PRAGMA journal_mode = WAL;")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.commit()
        shutil.copytree(source, path, ignore=shutil.ignore_patterns("*.yaml"))
    assert (path / "live.db3-wal").stat().st_size > (path / "live.db3").stat().st_size
    return path


def outermost_definition(type_name):
    known = type_name in foreign.store().fielddefs
    return foreign.store().generate_msgdef(type_name, ros_version=2)[0].partition("====")[0] if known else ""


FORMATS = {
    "MCAP zstd": write_mcap,
    "MCAP lz4": lambda *to: write_mcap(*to, compression=CompressionType.LZ4),
    "MCAP plain": lambda *to: write_mcap(*to, compression=CompressionType.NONE, enable_crcs=False),
    "MCAP unchunked": lambda *to: write_mcap(*to, use_chunking=False),
    "MCAP unindexed": lambda *to: write_mcap(*to, **BARE),
    "MCAP, a chunk a message": lambda *to: write_mcap(*to, chunk_size=1),
    "MCAP without definitions": lambda *to: write_mcap(*to, definition=lambda _: ""),
    "MCAP without nested definitions": lambda *to: write_mcap(*to, definition=outermost_definition),
    "MCAP folder": lambda *to: write_rosbag2(*to, "MCAP"),
    "MCAP, zstd by file": lambda *to: write_rosbag2(*to, "MCAP", "FILE"),
    "MCAP, zstd by message": lambda *to: write_rosbag2(*to, "MCAP", "MESSAGE"),
    "MCAP split": lambda path, messages: write_split(path, in_parts(messages, 12)),
    "sqlite3": write_rosbag2,
    "sqlite3, bare": lambda *to: next(write_rosbag2(*to).glob("*.db3")),
    "sqlite3, zstd by file": lambda *to: write_rosbag2(*to, compression="FILE"),
    "sqlite3, zstd by message": lambda *to: write_rosbag2(*to, compression="MESSAGE"),
    "sqlite3 split": lambda path, messages: write_split(path, in_parts(messages, 3), ".db3"),
    "sqlite3 without definitions": sqlite_without_definitions,
    "sqlite3 of a killed writer": sqlite_of_killed_writer,
    "ROS 1": write_ros1,
    "ROS 1 bz2": lambda *to: write_ros1(*to, "BZ2"),
    "ROS 1 lz4": lambda *to: write_ros1(*to, "LZ4"),
    "ROS 1 split": lambda path, messages: write_split(path, in_parts(messages, 3), ".bag"),
}


def state(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("name", FORMATS)
def test_delivery_scores_the_same_and_its_read_only_folder_is_untouched(tmp_path, name):
    (tmp_path / "new").mkdir()
    inside = FORMATS[name](tmp_path / "new" / "bag", cluttered()).relative_to(tmp_path / "new")
    folder = (tmp_path / "new").rename(tmp_path / "送水 run? #1 100%41")
    for path in [*folder.rglob("*"), folder]:
        path.chmod(0o555)
    before = state(tmp_path)
    result = scored(folder / inside)
    assert (result.outcome, figures(result)) == ("delivered", like())
    assert [note.split()[0] for note in result.notes] == ["assumed", "no"]  # which is the bottle; no collisions
    assert state(tmp_path) == before


def of_version(version):
    def change(text):
        facts = yaml.safe_load(text)["rosbag2_bagfile_information"] | {"version": version, "message_count": 1}
        for key, since in {"files": 5, "custom_data": 6, "ros_distro": 8}.items():
            if version < since:
                del facts[key]
        return yaml.safe_dump({"rosbag2_bagfile_information": facts}).encode()

    return change


METADATA = {
    **{f"version {version}": of_version(version) for version in range(4, 10)},
    "empty": lambda _: b"",
    "cut short": lambda text: text[: len(text) // 2],
    "garbage": lambda _: random.Random(0).randbytes(500),
    "nested without end": lambda _: b"- " * 500_000,
    "of another bag": lambda text: text.replace(b"bag.db3", b"other.db3"),
}


@pytest.mark.parametrize("name", METADATA)
def test_metadata_changes_nothing(tmp_path, name):
    metadata = write_rosbag2(tmp_path / "bag", delivery()) / "metadata.yaml"
    metadata.write_bytes(METADATA[name](metadata.read_bytes()))
    assert figures(scored(tmp_path / "bag")) == like()


def test_topics_need_no_leading_slash(tmp_path):
    messages = [replace(message, topic=message.topic[1:]) for message in delivery()]
    assert figures(scored(write_mcap(tmp_path / "a.mcap", messages), topics={"base": "/odom"})) == like()


@pytest.mark.parametrize(
    ("listed", "words"), [((0, 1, 2, 3), "part_3.mcap: listed"), ((0, 1), "part_2.mcap: not listed")]
)
def test_file_that_the_metadata_and_the_folder_disagree_on_is_named(tmp_path, listed, words):
    folder = write_split(tmp_path / "bag", in_parts(delivery(), 3))
    facts = {"relative_file_paths": [f"part_{number}.mcap" for number in listed]}
    (folder / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": facts}))
    assert says(scored(folder), words)


def test_folder_of_unrelated_bags_is_not_taken_for_one(tmp_path):
    for name in ("monday.mcap", "tuesday.mcap"):
        write_mcap(tmp_path / name, delivery()[:8])
    with pytest.raises(InputError, match=r"several bags.*monday\.mcap, tuesday\.mcap"):
        scored(tmp_path)
