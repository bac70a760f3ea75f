"""Writing an MCAP file chunk by chunk.

The mcap library serialises every record but the messages. Its own writer takes 4 µs a message, which would be the
largest cost of an episode after the physics.
"""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder

from dogbench import __version__
from dogbench.bags.mcap_records import MAGIC, MESSAGE, MESSAGE_INDEX, PREFIX

_MESSAGE_HEAD = struct.Struct("<BQHIQQ")
_FOOTER_TAIL = 4


def _serialised(parts: Iterable[Any]) -> bytes:
    builder = RecordBuilder()
    for part in parts:
        part.write(builder)
    return bytes(builder.end())  # type: ignore[no-untyped-call]


class McapStream:
    def __init__(self, file: BinaryIO, schemas: Sequence[records.Schema], channels: Sequence[records.Channel]) -> None:
        self.counts = {channel.id: 0 for channel in channels}
        self._file, self._schemas, self._channels = file, schemas, channels
        self._packer = zstandard.ZstdCompressor(level=1)
        self._chunks: list[records.ChunkIndex] = []
        # In the first chunk, under its checksum, for a reader that finds no summary.
        self._open = bytearray(_serialised([*schemas, *channels]))
        self._index: dict[int, list[int]] = defaultdict(list)
        file.write(MAGIC + _serialised([records.Header("ros2", f"dogbench {__version__}")]))

    def add(self, channel: int, t_ns: int, data: bytes) -> None:
        chunk = self._open
        self._index[channel] += (t_ns, len(chunk))
        chunk += _MESSAGE_HEAD.pack(MESSAGE, _MESSAGE_HEAD.size - PREFIX.size + len(data), channel, 0, t_ns, t_ns)
        chunk += data

    @property
    def span_ns(self) -> tuple[int, int]:
        """Of the messages that have been flushed."""
        first_ns = min((chunk.message_start_time for chunk in self._chunks), default=0)
        return first_ns, max((chunk.message_end_time for chunk in self._chunks), default=0)

    def flush(self) -> None:
        if not self._index:
            return
        file, content, start = self._file, self._open, self._file.tell()
        times = [t_ns for pairs in self._index.values() for t_ns in pairs[::2]]
        facts: dict[str, Any] = {"message_start_time": min(times), "message_end_time": max(times)}
        facts |= {"compression": "zstd", "uncompressed_size": len(content)}
        packed = self._packer.compress(content)
        length = file.write(_serialised([records.Chunk(data=packed, uncompressed_crc=zlib.crc32(content), **facts)]))
        offsets, at = {}, start + length
        for channel, pairs in self._index.items():
            offsets[channel], size = at, 8 * len(pairs)
            at += file.write(struct.pack(f"<BQHI{len(pairs)}Q", MESSAGE_INDEX, size + 6, channel, size, *pairs))
            self.counts[channel] += len(pairs) // 2
        file.flush()
        facts |= {"message_index_offsets": offsets, "message_index_length": at - start - length}
        self._chunks.append(
            records.ChunkIndex(chunk_start_offset=start, chunk_length=length, compressed_size=len(packed), **facts)
        )
        self._open, self._index = bytearray(), defaultdict(list)

    def finish(self) -> None:
        self.flush()
        self._file.write(_serialised([records.DataEnd(0)]))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=self.counts,
            chunk_count=len(self._chunks),
            message_count=sum(self.counts.values()),
            message_start_time=self.span_ns[0],
            message_end_time=self.span_ns[1],
            metadata_count=0,
            schema_count=len(self._schemas),
        )
        footer = records.Footer(summary_start=self._file.tell(), summary_offset_start=0, summary_crc=0)
        summary = _serialised([*self._schemas, *self._channels, statistics, *self._chunks, footer])[:-_FOOTER_TAIL]
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + MAGIC)
