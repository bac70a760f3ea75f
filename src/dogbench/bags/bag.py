"""A bag, as a folder or a bare file, whatever its storage."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dogbench.bags import compression, mcap_records, sqlite_file
from dogbench.bags.batch import Batch, Topic
from dogbench.bags.folder import METADATA, Contents, contents
from dogbench.bags.mcap_file import McapFile
from dogbench.bags.storage import READ_UP_TO, Allowance, Storage
from dogbench.episode.episode import Stamps
from dogbench.errors import InputError, UnreadableError

_ROS1_MAGIC = b"#ROSBAG V"
_PLACES_A_FILE = 2**48
_MOST_PROBLEMS = 10
_LATEST_NS = 2**32 * 10**9


class Bag:
    def __init__(self, parts: list[Storage], problems: list[str], stored_bytes: int) -> None:
        self._parts, self._problems, self._stored_bytes = parts, problems, stored_bytes

    @cached_property
    def topics(self) -> list[Topic]:
        """One for each name and type."""
        return list({(topic.name, topic.type): topic for part in self._parts for topic in part.topics}.values())

    @property
    def is_cut_short(self) -> bool:
        return any(READ_UP_TO in problem for problem in (*self._problems, *self._parts[-1].problems))

    @property
    def problems(self) -> list[str]:
        found = list(dict.fromkeys([*self._problems, *(problem for part in self._parts for problem in part.problems)]))
        more = len(found) - _MOST_PROBLEMS
        return found[:_MOST_PROBLEMS] + [f"and {more} more damaged places"] * (more > 0)

    def heard(self, topics: Sequence[Topic]) -> list[Topic]:
        """Those that have a message."""
        silent = {topic.name for topic in topics}
        for part in self._parts:
            silent -= part.heard(silent) if silent else set()
        return [topic for topic in topics if topic.name not in silent]

    def log_times(self) -> dict[tuple[str, str], Stamps]:
        """By topic name and type, sorted."""
        pieces = defaultdict(list, {(topic.name, topic.type): [np.empty(0, np.int64)] for topic in self.topics})
        for part in self._parts:
            for topic, times in part.log_times():
                pieces[topic.name, topic.type].append(times)
        return {key: np.sort(_sane(np.concatenate(times))) for key, times in pieces.items()}

    def batches(self, names: Collection[str]) -> Iterator[Batch]:
        allowance = Allowance("its messages", self._stored_bytes)
        for number, part in enumerate(self._parts if names else ()):
            for stored in part.batches(names):
                places = stored.places + number * _PLACES_A_FILE
                for batch in compression.unpack_messages(
                    Batch(stored.topic, _sane(stored.log_ns), places, stored.rows)
                ):
                    allowance.spend(batch.rows.size)
                    yield batch


def _sane(log_ns: Stamps) -> Stamps:
    """A damaged time must not overflow the sums that it goes into."""
    return np.minimum(np.maximum(log_ns, 0), _LATEST_NS)


def _open_file(
    path: Path, stack: ExitStack, allowance: Allowance, problems: list[str], packed: Path | None = None
) -> Storage:
    name = (packed or path).name
    with path.open("rb") as file:
        head = file.read(16)
    if head.startswith(mcap_records.MAGIC):
        return McapFile(path, name)
    if head.startswith(sqlite_file.MAGIC):
        return sqlite_file.SqliteFile(path, name, stack)
    if head.startswith(_ROS1_MAGIC):
        from dogbench.bags.ros1_file import Ros1File

        return Ros1File(path, name)
    if head.startswith(compression.MAGIC) and not packed:
        unpacked = Path(stack.enter_context(TemporaryDirectory())) / "unpacked"
        problems += filter(None, [compression.unpack_file(path, unpacked, allowance)])
        return _open_file(unpacked, stack, allowance, problems, path)
    raise UnreadableError(f"{name} {'is not an MCAP, sqlite3 or ROS 1 bag' if head else 'is empty'}")


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Any ``InputError`` raised while it is open is given the bag's name."""
    try:
        if not (path.is_dir() or path.is_file()):
            raise InputError("not a file or a folder" if path.exists() else "no such bag")
        folder = path.parent if path.name == METADATA else path
        found = contents(folder) if folder.is_dir() else Contents([path], [])
        allowance = Allowance("its zstd files", sum(file.stat().st_size for file in found.files))
        with ExitStack() as stack:
            parts, problems = [], list(found.problems)
            for file in found.files:
                try:
                    parts.append(_open_file(file, stack, allowance, problems))
                except UnreadableError as error:  # such as the last file of a split bag that lost power
                    problems.append(str(error))
            if not parts:
                raise UnreadableError(problems[-1])
            yield Bag(parts, problems, allowance.stored_bytes)
    except PermissionError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
