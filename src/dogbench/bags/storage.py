"""What reading needs of a storage file, whatever its format."""

from collections.abc import Collection, Iterator
from typing import Protocol

from dogbench.bags.batch import Batch, Topic
from dogbench.episode.episode import Stamps
from dogbench.errors import InputError

# The most that is unpacked at once, be it a chunk or a message.
MAX_CHUNK_BYTES = 256 * 2**20
# Messages are handed over in about this much at a time: little enough to stay in the processor's cache.
BATCH_BYTES = 2 * 2**20


class Storage(Protocol):
    problems: list[str]
    """Damage found so far; reading may find more."""

    @property
    def topics(self) -> list[Topic]: ...

    def has_messages(self, name: str) -> bool: ...

    def log_times(self) -> Iterator[tuple[Topic, Stamps]]:
        """When each message was recorded, in any number of pieces, without reading the messages."""

    def batches(self, names: Collection[str]) -> Iterator[Batch]: ...


def too_large(what: str, size: int | None = None) -> InputError:
    claim = f"claims to unpack to {size / 2**20:,.0f} MB, more than" if size else "unpacks to more than"
    return InputError(f"{what} {claim} the limit of {MAX_CHUNK_BYTES // 2**20} MB")
