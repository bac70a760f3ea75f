"""What reading needs of a storage file, whatever its format."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from dogbench.bags.batch import Batch, Topic
from dogbench.episode.episode import Stamps
from dogbench.errors import InputError

# The most that is unpacked at once, be it a chunk or a message.
MAX_CHUNK_BYTES = 256 * 2**20
# The most that a bag may grow by when it is unpacked, beyond that much.
MAX_RATIO = 1000
# Chunks are not kept, and may be mostly the blank frames of a simulated camera.
MAX_CHUNKS_RATIO = 10_000
# Messages are handed over in about this much at a time: little enough to stay in the processor's cache.
BATCH_BYTES = 2 * 2**20

# In every problem that lost the end of a file.
READ_UP_TO = "read up to"


class Storage(Protocol):
    @property
    def problems(self) -> list[str]:
        """Damage found so far; reading may find more."""

    @property
    def topics(self) -> list[Topic]: ...

    def heard(self, names: Collection[str]) -> set[str]:
        """Those of the topics that have a message."""

    def log_times(self) -> Iterator[tuple[Topic, Stamps]]:
        """When each message was recorded, in any number of pieces, without reading the messages."""

    def batches(self, names: Collection[str]) -> Iterator[Batch]: ...


@dataclass
class Allowance:
    """How much may unpack from so many stored bytes, in any number of pieces."""

    what: str
    stored_bytes: int
    ratio: int = MAX_RATIO
    used_bytes: int = 0

    def check(self, size: int) -> None:
        if self.used_bytes + size > max(MAX_CHUNK_BYTES, self.ratio * self.stored_bytes):
            raise InputError(f"{self.what} would unpack to more than the limit of {self.ratio:,} times the stored size")

    def spend(self, size: int) -> None:
        self.check(size)
        self.used_bytes += size


def too_large(what: str, size: int | None = None) -> InputError:
    claim = f"claims to unpack to {size / 2**20:,.0f} MB, more than" if size else "unpacks to more than"
    return InputError(f"{what} {claim} the limit of {MAX_CHUNK_BYTES // 2**20} MB")
