"""Serialised messages in bulk, as every storage format hands them over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dogbench.bags.layout import Rows
from dogbench.episode.episode import Stamps

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Topic:
    """The name has a leading slash, the type is ``package/msg/Type``, and the definition may be empty."""

    name: str
    type: str
    definition: str = ""
    encoding: str = "cdr"

    @staticmethod
    def of(name: str, type_name: str, definition: str = "", encoding: str = "cdr") -> "Topic":
        if type_name.count("/") == 1:
            type_name = type_name.replace("/", "/msg/")
        return Topic("/" + name.lstrip("/"), type_name, definition, encoding)


@dataclass(frozen=True)
class Batch:
    """Messages (n, size) of one topic and one size. Within a topic, ``places`` rise in the order of recording."""

    topic: Topic
    log_ns: Stamps
    places: Integers
    rows: Rows


def gathered(
    topic: Topic, log_ns: Stamps, places: Integers, buffer: Rows, offsets: Integers, sizes: Integers
) -> Iterator[Batch]:
    """Copies of the messages that lie in a buffer."""
    order = None if (sizes == sizes[0]).all() else np.argsort(sizes, kind="stable")
    for part in [slice(None)] if order is None else np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        size = int(sizes[part][0])
        windows: Rows = np.ndarray((len(buffer) - size + 1, size), np.uint8, buffer, strides=(1, 1))
        yield Batch(topic, log_ns[part], places[part], windows[offsets[part]])


def batched(
    topic: Topic, log_ns: Sequence[int] | Stamps, messages: Sequence[bytes], first_place: int
) -> Iterator[Batch]:
    if not messages:
        return
    sizes = np.fromiter(map(len, messages), np.int64, len(messages))
    buffer, times = np.frombuffer(b"".join(messages), np.uint8), np.array(log_ns, dtype=np.int64)
    places = np.arange(first_place, first_place + len(sizes), dtype=np.int64)
    if (sizes == sizes[0]).all():
        yield Batch(topic, times, places, buffer.reshape(len(sizes), int(sizes[0])))
    else:
        yield from gathered(topic, times, places, buffer, np.cumsum(sizes) - sizes, sizes)
