"""Reading an MCAP file in bulk, as far as it is whole.

The mcap library hands over one message at a time, which costs several times more than all the rest of scoring.
Here the message indexes that follow each chunk locate a topic's messages, and NumPy copies them out at once.
"""

import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from dogbench.bags import mcap_records as mcap
from dogbench.bags.batch import Batch, Topic, gathered
from dogbench.bags.layout import Rows
from dogbench.bags.mcap_records import MAGIC, MESSAGE_HEAD, PREFIX, Catalogue, Chunk, DamageError
from dogbench.bags.storage import BATCH_BYTES, MAX_CHUNK_BYTES, MAX_CHUNKS_RATIO, READ_UP_TO, Allowance, too_large
from dogbench.episode.episode import Stamps

_FOOTER = struct.Struct("<BQQQI8s")
_CHUNK_HEAD = struct.Struct("<16xQII")


class McapFile:
    def __init__(self, path: Path, name: str) -> None:
        self._damage, self._missing = list[str](), list[str]()
        self._path, self._name, self._size = path, name, path.stat().st_size
        self._catalogue = Catalogue()
        self._allowance = Allowance(f"the chunks of {name}", self._size, MAX_CHUNKS_RATIO)
        self._chunks: list[Chunk] = []
        self._chunk_starts: list[int] = []
        self._promised: dict[int, int] = {}
        # Open only while it is read, since a split bag may have more files than a process may hold.
        with path.open("rb") as self._file:
            self._find_messages()

    def _find_messages(self) -> None:
        has_summary = self._read_summary()
        self._skim(has_summary)
        found = self._count()
        # An index has no checksum, so it is trusted only as far as the summary bears it out.
        doubted = has_summary and self._promised and found != self._promised
        for chunk in self._chunks:
            unknown = not chunk.index or not chunk.index.keys() <= self._catalogue.topics.keys()
            if unknown or doubted or (not has_summary and chunk is self._chunks[-1]):
                self._reindex(chunk)
        self._report_missing()
        if not (has_summary or self.problems or self._declares_no_summary()):
            self._report("its summary is damaged, so a loss of messages could go unseen")

    def _declares_no_summary(self) -> bool:
        footer = self._read(max(0, self._size - _FOOTER.size), _FOOTER.size)
        return footer.endswith(MAGIC) and footer.startswith(PREFIX.pack(mcap.FOOTER, 20) + bytes(8))

    def _report_missing(self) -> None:
        if (short := sum(self._promised.values()) - sum(self._count().values())) > 0:
            self._missing = [f"{self._name}: {short} of the messages that its summary counts are missing"]

    @property
    def problems(self) -> list[str]:
        return self._damage + self._missing

    @property
    def topics(self) -> list[Topic]:
        return list(dict.fromkeys(self._catalogue.topics.values()))

    def heard(self, names: Collection[str]) -> set[str]:
        return {topic.name for topic, _ in self.log_times() if topic.name in names}

    def log_times(self) -> Iterator[tuple[Topic, Stamps]]:
        for chunk in self._chunks:
            for channel, entries in chunk.index.items():
                if topic := self._catalogue.topics.get(channel):
                    yield topic, entries[:, 0]

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def _report(self, problem: str) -> None:
        self._damage.append(f"{self._name}: {problem}")

    def _count(self) -> dict[int, int]:
        counts = Counter[int]()
        for chunk in self._chunks:
            for channel, entries in chunk.index.items():
                counts[channel] += len(entries)
        return dict(+counts)

    def _read_summary(self) -> bool:
        end = self._size - _FOOTER.size
        if end < len(MAGIC):
            return False
        footer = self._read(end, _FOOTER.size)
        opcode, _, start, _, crc, magic = _FOOTER.unpack(footer)
        if opcode != mcap.FOOTER or magic != MAGIC or not 0 < start <= end or end - start > MAX_CHUNK_BYTES:
            return False
        summary = self._read(start, end - start)
        if crc and zlib.crc32(footer[:-12], zlib.crc32(summary)) != crc:
            return False
        try:
            for opcode, first, last in mcap.records(summary):
                content = summary[first:last]
                self._catalogue.learn(opcode, content)
                if opcode == mcap.CHUNK_INDEX:
                    self._chunk_starts.append(struct.unpack_from("<16xQ", content)[0])
                elif opcode == mcap.STATISTICS:
                    pairs = content[46 : 46 + struct.unpack_from("<I", content, 42)[0]]
                    self._promised = {channel: count for channel, count in struct.iter_unpack("<HQ", pairs) if count}
        except (DamageError, struct.error):
            return False
        return True

    def _skim(self, has_summary: bool) -> None:
        """Find the chunks without unpacking any. After damage, go on at the next chunk that the summary names."""
        at, starts = len(MAGIC), sorted((start for start in self._chunk_starts if start < self._size), reverse=True)
        while True:
            while starts and starts[-1] <= at:
                starts.pop()
            limit, prefix = starts[-1] if starts else self._size, self._read(at, PREFIX.size)
            opcode, length = PREFIX.unpack(prefix) if len(prefix) == PREFIX.size else (0, 0)
            if opcode == mcap.DATA_END and length == 4 and not starts:
                return
            try:
                if not opcode or at + PREFIX.size + length > limit:
                    raise DamageError
                self._take_record(opcode, at + PREFIX.size, length)
                at += PREFIX.size + length
            except (DamageError, struct.error, ValueError):
                if not starts:
                    fault = "damaged" if has_summary else "cut short"
                    self._report(f"{fault} at byte {at:,} of {self._size:,}; {READ_UP_TO} its last whole chunk")
                    return
                self._report(f"damaged from byte {at:,} to {limit:,}")
                at = limit

    def _take_record(self, opcode: int, at: int, length: int) -> None:
        last = self._chunks[-1] if self._chunks else None
        if opcode == mcap.CHUNK:
            head = self._read(at, min(length, 80))
            size, crc, name_length = _CHUNK_HEAD.unpack_from(head)
            data_at = _CHUNK_HEAD.size + name_length + 8
            (stored_size,) = struct.unpack_from("<Q", head, data_at - 8)
            if data_at + stored_size > length:
                raise DamageError
            compression = head[_CHUNK_HEAD.size : data_at - 8].decode()
            self._add(Chunk(at + data_at, stored_size, size, compression, crc))
        elif opcode == mcap.MESSAGE_INDEX and last and length <= MAX_CHUNK_BYTES:
            content = self._read(at, length)
            channel, size = struct.unpack_from("<HI", content)
            if size:
                last.index[channel] = np.frombuffer(content, "<i8", size // 8, 6).reshape(-1, 2)
        elif opcode in (mcap.SCHEMA, mcap.CHANNEL, mcap.MESSAGE):
            # Records outside any chunk are gathered into chunks of our own.
            start, size = at - PREFIX.size, length + PREFIX.size
            loose = last and not (last.compression or last.crc or last.index) and last.offset + last.size == start
            if last and loose and last.size < BATCH_BYTES and size < BATCH_BYTES:
                last.size = last.stored_size = last.size + size
            else:
                self._add(Chunk(start, size, size))

    def _add(self, chunk: Chunk) -> None:
        if max(chunk.size, chunk.stored_size) > MAX_CHUNK_BYTES:
            raise too_large(f"a chunk of {self._name}", max(chunk.size, chunk.stored_size))
        self._allowance.spend(chunk.size)
        chunk.place = self._chunks[-1].place + self._chunks[-1].size if self._chunks else 0
        self._chunks.append(chunk)

    def _unpack(self, chunk: Chunk, into: memoryview, reindex: bool = False) -> None:
        try:
            chunk.unpack(self._read(chunk.offset, chunk.stored_size), into)
            if reindex:
                chunk.index = self._catalogue.scan(into)
        except DamageError as error:
            self._report(f"skipped a corrupt chunk at byte {chunk.offset:,}: {error}")
            chunk.index = {}

    def _reindex(self, chunk: Chunk) -> None:
        self._unpack(chunk, np.empty(chunk.size, np.uint8).data, reindex=True)

    def batches(self, names: Collection[str]) -> Iterator[Batch]:
        """Chunks that hold none of those topics are never read."""
        wanted = {channel for channel, topic in self._catalogue.topics.items() if topic.name in names}
        with self._path.open("rb") as self._file:
            yield from self._batches(wanted)
        self._report_missing()  # a chunk may have held less than its index said

    def _batches(self, wanted: set[int]) -> Iterator[Batch]:
        group: list[tuple[Chunk, int]] = []
        buffer, used = np.empty(BATCH_BYTES, np.uint8), 0
        for chunk in self._chunks:
            if wanted.isdisjoint(chunk.index):
                continue
            if used + chunk.size > len(buffer):
                yield from self._extract(buffer[:used], group, wanted)
                group, used = [], 0
                buffer = buffer if chunk.size <= len(buffer) else np.empty(chunk.size, np.uint8)
            self._unpack(chunk, buffer[used : used + chunk.size].data)
            group.append((chunk, used))
            used += chunk.size
        yield from self._extract(buffer[:used], group, wanted)

    def _extract(self, buffer: Rows, group: list[tuple[Chunk, int]], wanted: set[int]) -> list[Batch]:
        with suppress(DamageError):
            return list(self._indexed(buffer, group, wanted))
        for chunk, _ in group:
            self._reindex(chunk)
        return list(self._indexed(buffer, group, wanted))

    def _indexed(self, buffer: Rows, group: list[tuple[Chunk, int]], wanted: set[int]) -> Iterator[Batch]:
        parts = defaultdict(list)
        for chunk, start in group:
            for channel in wanted.intersection(chunk.index):
                parts[channel].append(chunk.index[channel] + (0, start))
        head_size, first_place = MESSAGE_HEAD.itemsize, group[0][0].place if group else 0
        for channel, entries in sorted(parts.items()):
            log_ns, offsets = np.concatenate(entries).T
            if not len(offsets) or offsets.min() < 0 or offsets.max() > len(buffer) - head_size:
                raise DamageError
            heads = np.ndarray(len(buffer) - head_size + 1, f"V{head_size}", buffer, strides=(1,))[offsets].view(
                MESSAGE_HEAD
            )
            sizes = heads["length"].astype(np.int64) - (head_size - PREFIX.size)
            agree = (heads["opcode"] == mcap.MESSAGE) & (heads["channel"] == channel) & (heads["log_ns"] == log_ns)
            if not (agree & (sizes >= 0) & (sizes <= len(buffer) - head_size - offsets)).all():
                raise DamageError
            if sizes.sum() + head_size * len(sizes) > len(buffer):  # an index that names a message again and again
                raise DamageError
            yield from gathered(
                self._catalogue.topics[channel], log_ns, first_place + offsets, buffer, offsets + head_size, sizes
            )
