"""Decodes the roles' messages into columns. Live and recorded messages both go through here."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.bags.batch import Batch, Integers, Topic
from dogbench.bags.columns import DECODERS
from dogbench.bags.definitions import definitions, kind_of
from dogbench.bags.layout import Layouts, MalformedError
from dogbench.episode.episode import Series, Stamps


@dataclass(frozen=True)
class Stream:
    """A series, with when, in which order and on which topic its rows were recorded."""

    series: Series
    log_ns: Stamps
    places: Integers
    topic: Topic

    def rows(self, which: slice | NDArray[Any]) -> "Stream":
        return Stream(self.series.rows(which), self.log_ns[which], self.places[which], self.topic)

    def stamped(self, t_ns: Stamps) -> "Stream":
        return replace(self, series=replace(self.series, t_ns=t_ns))


def _joined(pieces: list[Stream]) -> Stream:
    if len(pieces) > 1:
        first = pieces[0].series
        columns = {name: np.concatenate([getattr(piece.series, name) for piece in pieces]) for name in first.columns()}
        log_ns, places = (np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("log_ns", "places"))
        pieces[:] = [Stream(replace(first, **columns), log_ns, places, pieces[0].topic)]
    places = pieces[0].places
    if (places[1:] < places[:-1]).any():
        pieces[0] = pieces[0].rows(np.argsort(places, kind="stable"))
    return pieces[0]


class Collector:
    def __init__(self) -> None:
        self.malformed = Counter[str]()
        self._layouts: dict[Topic, Layouts] = {}
        # By role, then by what the rows of a series must share, such as their frame or their joints.
        self._pieces: dict[str, dict[object, list[Stream]]] = defaultdict(lambda: defaultdict(list))

    def add(self, role: str, batch: Batch) -> None:
        topic = batch.topic
        if topic not in self._layouts:
            fields = definitions(topic.type, topic.definition)
            self._layouts[topic] = Layouts(fields, topic.type, topic.encoding == "ros1")
        for layout, which in self._layouts[topic].group(batch.rows):
            rows = batch.rows[which]
            try:
                if layout is None:
                    raise MalformedError
                for key, series in DECODERS[kind_of(role)][topic.type](layout, rows):
                    self._pieces[role][key].append(Stream(series, batch.log_ns[which], batch.places[which], topic))
            except (MalformedError, KeyError, ValueError):  # or the definition is not the standard one
                self.malformed[role] += len(rows)

    def streams(self, role: str) -> dict[Any, Stream]:
        """Each in the order of recording."""
        return {
            key: _joined(pieces) for key, pieces in sorted(self._pieces[role].items(), key=lambda item: str(item[0]))
        }
