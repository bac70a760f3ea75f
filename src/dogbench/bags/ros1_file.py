"""Reading a ROS 1 bag, through rosbags."""

import bz2
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

import lz4.frame
import numpy as np
from rosbags.rosbag1 import Reader, ReaderError

from dogbench.bags.batch import Batch, Topic, batched
from dogbench.bags.storage import BATCH_BYTES, MAX_CHUNK_BYTES, too_large
from dogbench.episode.episode import Stamps
from dogbench.errors import InputError

_DAMAGE = (ReaderError, AssertionError, LookupError, ValueError, OSError, RuntimeError, OverflowError, struct.error)


def _unpack(stored: bytes) -> bytes:
    """In place of rosbags' own, which has no limit."""
    unpacker = bz2.BZ2Decompressor() if stored.startswith(b"BZh") else lz4.frame.LZ4FrameDecompressor()
    data: bytes = unpacker.decompress(stored, MAX_CHUNK_BYTES + 1)
    if len(data) > MAX_CHUNK_BYTES:
        raise too_large("a chunk")
    return data


class Ros1File:
    def __init__(self, path: Path, name: str, stack: ExitStack) -> None:
        self.problems: list[str] = []
        self._name = name
        try:
            self._reader = reader = stack.enter_context(Reader(path))
        except _DAMAGE as error:
            raise InputError(f"{name}: its index is missing or damaged ({error}); `rosbag reindex` mends it") from None
        for at, chunk in reader.chunks.items():
            if chunk.decompressor in (bz2.decompress, lz4.frame.decompress):
                reader.chunks[at] = chunk._replace(decompressor=_unpack)
        self._topics = {c.id: Topic.of(c.topic, c.msgtype, c.msgdef.data, "ros1") for c in reader.connections}

    @property
    def topics(self) -> list[Topic]:
        return list(self._topics.values())

    def has_messages(self, name: str) -> bool:
        return any(self._reader.indexes[number] for number, topic in self._topics.items() if topic.name == name)

    def log_times(self) -> Iterator[tuple[Topic, Stamps]]:
        for number, topic in self._topics.items():
            yield topic, np.array([entry.time for entry in self._reader.indexes[number]], np.int64)

    def _messages(self, names: Collection[str]) -> Iterator[tuple[Topic, int, bytes]]:
        wanted = [connection for connection in self._reader.connections if self._topics[connection.id].name in names]
        try:
            for connection, t_ns, data in self._reader.messages(wanted) if wanted else ():
                if self._topics[connection.id].name in names:
                    yield self._topics[connection.id], t_ns, data
        except _DAMAGE as error:
            self.problems.append(f"{self._name}: damaged ({error}); read up to there")

    def batches(self, names: Collection[str]) -> Iterator[Batch]:
        messages, place = self._messages(names), 0
        while True:
            waiting: dict[Topic, list[tuple[int, bytes]]] = defaultdict(list)
            size = 0
            for topic, t_ns, data in messages:
                waiting[topic].append((t_ns, data))
                if (size := size + len(data)) > BATCH_BYTES:
                    break
            if not waiting:
                return
            for topic, own in waiting.items():
                times, contents = zip(*own, strict=True)
                yield from batched(topic, times, contents, place)
                place += len(own)
