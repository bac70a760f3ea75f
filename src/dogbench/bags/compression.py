"""rosbag2's own zstd compression, of whole files and of single messages."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import zstandard

from dogbench.bags.batch import Batch, batched
from dogbench.bags.storage import BATCH_BYTES, READ_UP_TO, Allowance
from dogbench.errors import InputError

MAGIC = b"\x28\xb5\x2f\xfd"
MAX_MESSAGE_BYTES = 4 * 2**20
_LONGEST_HEADER = 18


def unpack_file(packed: Path, unpacked: Path, allowance: Allowance) -> str | None:
    """Returns the problem, if it could be unpacked only in part."""
    with packed.open("rb") as source, unpacked.open("wb") as target:
        try:
            allowance.check(zstandard.frame_content_size(source.read(_LONGEST_HEADER)))
            source.seek(0)
            reader = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
            while block := reader.read1(zstandard.DECOMPRESSION_RECOMMENDED_OUTPUT_SIZE):
                allowance.spend(len(block))
                target.write(block)
        except zstandard.ZstdError:
            return f"{packed.name}: its compression is damaged; {READ_UP_TO} there, and the values may be wrong"
    return None


def _unpack_message(unpacker: zstandard.ZstdDecompressor, packed: memoryview, topic: str) -> bytes:
    """Empty if it is damaged, so that it is counted as undecodable."""
    try:
        size = zstandard.frame_content_size(packed)
        if 0 <= size <= MAX_MESSAGE_BYTES:
            return unpacker.decompress(packed)
        if size < 0 and len(message := unpacker.stream_reader(packed).read(MAX_MESSAGE_BYTES + 1)) <= MAX_MESSAGE_BYTES:
            return message
    except zstandard.ZstdError:
        return b""
    raise InputError(f"a message on {topic} would unpack to more than the limit of {MAX_MESSAGE_BYTES // 2**20} MB")


def unpack_messages(batch: Batch) -> Iterator[Batch]:
    """No serialised message begins as zstd does, so a bag needs no metadata to say that it is compressed."""
    if batch.topic.encoding != "cdr" or batch.rows[0, : len(MAGIC)].tobytes() != MAGIC:
        yield batch
        return
    unpacker, messages, size = zstandard.ZstdDecompressor(), [], 0
    for count, row in enumerate(batch.rows, start=1):
        messages.append(_unpack_message(unpacker, row.data, batch.topic.name))
        size += len(messages[-1])
        if size > BATCH_BYTES or count == len(batch.rows):
            first = count - len(messages)
            for part in batched(batch.topic, batch.log_ns[first:count], messages, first):
                yield replace(part, places=np.asarray(batch.places[part.places]))
            messages, size = [], 0
