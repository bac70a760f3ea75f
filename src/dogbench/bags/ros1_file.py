"""Reading a ROS 1 bag, through rosbags."""

import bz2
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import lz4.frame
import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader, ReaderError

from dogbench.bags.batch import Batch, Topic, batched
from dogbench.bags.storage import BATCH_BYTES, MAX_CHUNK_BYTES, MAX_CHUNKS_RATIO, READ_UP_TO, Allowance, too_large
from dogbench.episode.episode import Stamps
from dogbench.errors import UnreadableError

_DAMAGE = (
    *(ReaderError, AssertionError, LookupError, ValueError, OSError),
    *(RuntimeError, OverflowError, MemoryError, struct.error),
)


def _unpack(allowance: Allowance, stored: bytes) -> bytes:
    """In place of rosbags' own, which has no limit."""
    unpacker = bz2.BZ2Decompressor() if stored.startswith(b"BZh") else lz4.frame.LZ4FrameDecompressor()
    data: bytes = unpacker.decompress(stored, MAX_CHUNK_BYTES + 1)
    if len(data) > MAX_CHUNK_BYTES:
        raise too_large("a chunk")
    allowance.spend(len(data))
    return data


class Ros1File:
    def __init__(self, path: Path, name: str) -> None:
        self.problems: list[str] = []
        self._path, self._name = path, name
        try:
            # Open only while it is read, since a split bag may have more files than a process may hold.
            with Reader(path) as reader:
                self._connections, self._indexes = list(reader.connections), dict(reader.indexes)
                self._chunks = dict(reader.chunks)
        except _DAMAGE as error:
            hint = "`rosbag reindex` mends it"
            raise UnreadableError(f"{name}: its index is missing or damaged ({error}); {hint}") from None
        self._topics = {c.id: Topic.of(c.topic, c.msgtype, c.msgdef.data, "ros1") for c in self._connections}

    @property
    def topics(self) -> list[Topic]:
        return list(self._topics.values())

    def heard(self, names: Collection[str]) -> set[str]:
        return {topic.name for number, topic in self._topics.items() if topic.name in names and self._indexes[number]}

    def log_times(self) -> Iterator[tuple[Topic, Stamps]]:
        for number, topic in self._topics.items():
            yield topic, np.array([entry.time for entry in self._indexes[number]], np.int64)

    def _reader_of(self, wanted: list[Connection]) -> Reader:
        """One that files all those connections' messages under the first, in the order of recording.

        rosbags goes by receive time, which shuffles the two sides of a clock reset and unpacks their chunks in turn.
        """
        reader = Reader(self._path)
        allowance = Allowance(f"the chunks of {self._name}", self._path.stat().st_size, MAX_CHUNKS_RATIO)
        limited = partial(_unpack, allowance)
        reader.connections = self._connections
        reader.chunks = {
            at: c._replace(decompressor=limited) if c.decompressor in (bz2.decompress, lz4.frame.decompress) else c
            for at, c in self._chunks.items()
        }
        entries = {(entry.chunk_pos, entry.offset): entry for one in wanted for entry in self._indexes[one.id]}
        reader.indexes = {wanted[0].id: [entries[place] for place in sorted(entries)]}
        return reader

    def _messages(self, names: Collection[str]) -> Iterator[tuple[Topic, int, bytes]]:
        wanted = [connection for connection in self._connections if self._topics[connection.id].name in names]
        if not wanted:
            return
        reader = self._reader_of(wanted)
        try:
            with self._path.open("rb") as reader.bio:
                for connection, t_ns, data in reader.messages(wanted[:1]):
                    if self._topics[connection.id].name in names:
                        yield self._topics[connection.id], t_ns, data
        except _DAMAGE as error:
            self.problems.append(f"{self._name}: damaged ({error}); {READ_UP_TO} there")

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
