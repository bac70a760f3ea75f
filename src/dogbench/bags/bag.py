"""A bag, as a folder or a bare file, whatever its storage."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dogbench.bags.batch import Batch, Topic
from dogbench.bags.mcap_file import McapFile
from dogbench.bags.mcap_records import MAGIC
from dogbench.errors import InputError


class Bag:
    def __init__(self, parts: list[McapFile]) -> None:
        self._parts = parts

    @property
    def topics(self) -> list[Topic]:
        return list(dict.fromkeys(topic for part in self._parts for topic in part.topics))

    @property
    def problems(self) -> list[str]:
        return [problem for part in self._parts for problem in part.problems]

    def batches(self, names: Collection[str]) -> Iterator[Batch]:
        for part in self._parts:
            yield from part.batches(names)


def storage_files(folder: Path) -> list[Path]:
    def in_order(path: Path) -> list[str]:
        return [part.zfill(20) for part in re.split(r"(\d+)", path.name)]

    return sorted(folder.glob("*.mcap"), key=in_order)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    with ExitStack() as stack:
        parts = []
        for member in storage_files(path) if path.is_dir() else [path]:
            try:
                file = stack.enter_context(member.open("rb"))
            except OSError as error:
                raise InputError(f"{member}: {error.strerror}") from None
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError(f"{member}: not an MCAP file")
            parts.append(McapFile(file, member))
        if not parts:
            raise InputError(f"{path}: no bag or run here")
        yield Bag(parts)
