"""What every bag writer must do. A test module supplies the fixture ``writer_class``."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from dogbench.bags.definitions import type_of
from dogbench.bags.reading import read_episode
from dogbench.scoring.score import score
from dogbench.task.profile import load_profile
from programs import ROOT, SAMPLE

BAG = SAMPLE / "episode_0000"
NAMES = load_profile().bindings(1)
TOPICS = {role: f"/dog/{name}" for role, name in NAMES.items()}


def sample_messages():
    roles = {f"/{name}": role for role, name in NAMES.items()}
    with next(BAG.glob("*.mcap")).open("rb") as file:
        found = make_reader(file).iter_messages(log_time_order=False)
        return [(roles[channel.topic], message.log_time, message.data) for _, channel, message in found]


class WriterContract:
    @pytest.fixture
    def copy(self, writer_class, tmp_path):
        with closing(writer_class(tmp_path / "copy", TOPICS)) as writer:
            for message in sample_messages():
                writer.write(*message)
        return tmp_path / "copy"

    def test_bag_scores_as_its_source_does(self, copy):
        assert score(read_episode(copy)) == score(read_episode(BAG))

    def test_another_reader_gets_every_message_with_its_type(self, copy):
        with AnyReader([copy]) as reader:
            assert {c.topic: c.msgtype for c in reader.connections} == {TOPICS[r]: type_of(r) for r in TOPICS}
            found = [(c.topic, t_ns, bytes(data)) for c, t_ns, data in reader.messages()]
            events = [c for c in reader.connections if c.topic == TOPICS["events"]]
            first, last = (reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(events))
        assert sorted(found) == sorted((TOPICS[role], t_ns, data) for role, t_ns, data in sample_messages())
        assert (json.loads(first.setup)["robot"]["name"], last.kind) == ("reference", "stop")

    def test_existing_folder_is_refused(self, writer_class, copy):
        with pytest.raises(FileExistsError):
            writer_class(copy, TOPICS)

    def test_killed_writer_loses_at_most_one_second(self, writer_class, tmp_path):
        code = f"""
import os, pathlib, sys
sys.path.insert(0, {str(ROOT / "test")!r})
from writer_contract import TOPICS, sample_messages
from {writer_class.__module__} import {writer_class.__name__} as Writer
writer = Writer(pathlib.Path("killed"), TOPICS)
for message in sample_messages():
    if message[1] > 8.9e9:
        os.kill(os.getpid(), 9)
    writer.write(*message)
"""
        assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGKILL
        result = score(read_episode(tmp_path / "killed"))
        assert (result.outcome, result.score) == ("harness_error", None)
        assert 6.9 <= result.measures.duration_s <= 7.9
        assert any("last whole chunk" in note for note in result.notes)
