"""Reading rosbag2's sqlite3 storage."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from dogbench.bags.batch import Batch, Topic, batched
from dogbench.bags.storage import BATCH_BYTES, READ_UP_TO
from dogbench.episode.episode import Stamps
from dogbench.errors import UnreadableError

MAGIC = b"SQLite format 3\0"
_MOST_ROWS = 4096
_SOUND = "typeof(topic_id) = 'integer' AND typeof(timestamp) = 'integer' AND typeof(data) = 'blob'"


def _address(path: Path, stack: ExitStack) -> str:
    """One at which SQLite writes nothing beside the bag, as it otherwise does even to read."""
    logs = [log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).is_file() and log.stat().st_size]
    if not logs:
        return f"{path.resolve().as_uri()}?immutable=1"
    # A killed recorder's last messages are in there, and SQLite must write to recover them.
    folder = Path(stack.enter_context(TemporaryDirectory()))
    for file in (path, *logs):
        shutil.copyfile(file, folder / file.name)
    return (folder / path.name).as_uri()


@contextmanager
def _connected(address: str) -> Iterator[sqlite3.Connection]:
    """Open only while it is read, since a split bag may have more files than a process may hold."""
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        # Lets SQLite read a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        yield database


def _topics_in(database: sqlite3.Connection, name: str) -> dict[int, Topic]:
    tables = {table for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"topics", "messages"} <= tables:
        raise UnreadableError(f"{name} is an SQLite database, but not a bag")
    query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
    texts = dict(database.execute(query)) if "message_definitions" in tables else {}
    query = "SELECT id, name, type, serialization_format FROM topics WHERE typeof(id) = 'integer'"
    return {
        number: Topic.of(str(topic), str(kind), str(texts.get(kind, "")), str(encoding))
        for number, topic, kind, encoding in database.execute(query)
    }


class SqliteFile:
    def __init__(self, path: Path, name: str, stack: ExitStack) -> None:
        self.problems: list[str] = []
        self._name, self._address = name, _address(path, stack)
        try:
            with _connected(self._address) as database:
                self._topics = _topics_in(database, name)
        except (sqlite3.Error, UnicodeError) as error:
            raise UnreadableError(f"{name} is too damaged to read: {error}") from None

    @property
    def topics(self) -> list[Topic]:
        return list(self._topics.values())

    def _among(self, names: Collection[str]) -> str:
        return f"topic_id IN ({','.join(str(number) for number, t in self._topics.items() if t.name in names)})"

    def _rows(self, columns: str, condition: str, size_of: int | None = None) -> Iterator[list[Any]]:
        """In the order of recording, as far as the file is whole."""
        rows: list[Any] = []
        try:
            with _connected(self._address) as database:
                cursor = database.execute(f"SELECT {columns} FROM messages NOT INDEXED WHERE {condition}")
                count = 1
                while True:
                    rows = []
                    rows.extend(islice(cursor, count))  # unlike fetchmany, this keeps what came before an error
                    if not rows:
                        return
                    yield rows
                    largest = 1 if size_of is None else max(len(rows[0][size_of]), len(rows[-1][size_of]), 1)
                    count = min(_MOST_ROWS, 4 * count, BATCH_BYTES // largest + 1)
        except (sqlite3.Error, UnicodeError, MemoryError) as error:
            problem = f"{self._name}: damaged ({error}); {READ_UP_TO} there"
            self.problems += [problem] * (problem not in self.problems)
            yield from [rows] * bool(rows)

    def heard(self, names: Collection[str]) -> set[str]:
        most = sum(topic.name in names for topic in self.topics)
        found = self._rows("DISTINCT topic_id", f"{self._among(names)} AND {_SOUND} LIMIT {most}")
        return {self._topics[number].name for rows in found for (number,) in rows}

    def log_times(self) -> Iterator[tuple[Topic, Stamps]]:
        every = self._among({topic.name for topic in self.topics})
        for rows in self._rows("topic_id, timestamp", f"{every} AND {_SOUND}"):
            numbers, times = np.array(rows, np.int64).T
            for number in np.unique(numbers).tolist():
                yield self._topics[number], times[numbers == number]

    def batches(self, names: Collection[str]) -> Iterator[Batch]:
        place = 0
        for rows in self._rows("topic_id, timestamp, data", f"{self._among(names)} AND {_SOUND}", size_of=2):
            numbers, times = (np.fromiter(map(itemgetter(column), rows), np.int64, len(rows)) for column in (0, 1))
            for number in np.unique(numbers).tolist():
                own = numbers == number
                messages = list(map(itemgetter(2), compress(rows, own.tolist())))
                yield from batched(self._topics[number], times[own], messages, place)
                place += len(messages)
