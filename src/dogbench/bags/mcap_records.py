"""The few records of the MCAP format that reading needs, as in https://mcap.dev/spec."""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import lz4.frame
import numpy as np
import zstandard
from numpy.typing import NDArray

from dogbench.bags.batch import Topic

MAGIC = b"\x89MCAP0\r\n"
HEADER, FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, CHUNK_INDEX = range(1, 9)
STATISTICS, DATA_END = 11, 15
PREFIX = struct.Struct("<BQ")
MESSAGE_HEAD = np.dtype(
    [("opcode", "u1"), ("length", "<u8"), ("channel", "<u2"), ("sequence", "<u4"), ("log_ns", "<i8"), ("sent", "<u8")]
)
_CHANNEL_AND_TIME = struct.Struct("<H4xq")

# For each channel, (n, 2): each message's log time and the offset of its record.
Index = dict[int, NDArray[np.int64]]


class DamageError(Exception):
    """A record that cannot be what its writer wrote."""


@dataclass
class Chunk:
    """A stretch of the file that holds records, perhaps compressed. ``place`` is how much unpacks before it."""

    offset: int
    stored_size: int
    size: int
    compression: str = ""
    crc: int = 0
    place: int = 0
    index: Index = field(default_factory=dict)

    def unpack(self, stored: bytes, into: memoryview) -> None:
        """Never yields more than the size that it claims, whatever the compressed data says."""
        try:
            if self.compression == "zstd":
                got = _ZSTD.stream_reader(stored, read_across_frames=True).readinto(into)
            elif self.compression in ("lz4", ""):
                data = lz4.frame.LZ4FrameDecompressor().decompress(stored, self.size) if self.compression else stored
                got = min(len(data), self.size)
                into[:got] = memoryview(data)[:got]
            else:
                raise DamageError(f"unknown compression {self.compression!r}")
        except (zstandard.ZstdError, RuntimeError) as error:
            raise DamageError("it does not decompress") from error
        if got != self.size or (self.crc and zlib.crc32(into) != self.crc):
            raise DamageError("its checksum or size is wrong")


_ZSTD = zstandard.ZstdDecompressor()


def records(data: bytes | memoryview) -> Iterator[tuple[int, int, int]]:
    """The opcode, and the start and end of the content, of each record."""
    at, size = 0, len(data)
    while at < size:
        opcode, length = PREFIX.unpack_from(data, at) if at + PREFIX.size <= size else (0, 0)
        at += PREFIX.size + length
        if not opcode or at > size:
            raise DamageError("its records do not add up")
        yield opcode, at - length, at


def _strings(content: bytes, at: int, count: int) -> list[str]:
    found = []
    for _ in range(count):
        end = at + 4 + int.from_bytes(content[at : at + 4], "little")
        if end > len(content):
            raise DamageError("a name runs past its record")
        found.append(content[at + 4 : end].decode(errors="replace"))
        at = end
    return found


class Catalogue:
    """The channels of a file, learnt from its schema and channel records."""

    def __init__(self) -> None:
        self.topics: dict[int, Topic] = {}
        self._schemas: dict[int, list[str]] = {}

    def learn(self, opcode: int, content: bytes) -> None:
        number = int.from_bytes(content[:2], "little")
        if opcode == SCHEMA:
            self._schemas.setdefault(number, _strings(content, 2, 3))
        elif opcode == CHANNEL:
            name, encoding = _strings(content, 4, 2)
            type_name, _, definition = self._schemas.get(int.from_bytes(content[2:4], "little"), ("", "", ""))
            self.topics.setdefault(number, Topic.of(name, type_name, definition, encoding))

    def scan(self, data: bytes | memoryview) -> Index:
        """Index a chunk's messages the slow way, learning its channels."""
        found: dict[int, list[int]] = defaultdict(list)
        for opcode, start, end in records(data):
            if opcode == MESSAGE:
                if end - start < MESSAGE_HEAD.itemsize - PREFIX.size:
                    raise DamageError("a message is too short")
                channel, log_ns = _CHANNEL_AND_TIME.unpack_from(data, start)
                found[channel] += (log_ns, start - PREFIX.size)
            elif opcode in (SCHEMA, CHANNEL):
                self.learn(opcode, bytes(data[start:end]))
        return {channel: np.array(pairs, np.int64).reshape(-1, 2) for channel, pairs in found.items()}
