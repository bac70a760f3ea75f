"""Builds an Episode from serialised messages. Live and recorded messages both go through here."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from dogbench.bags.batch import Batch, Topic
from dogbench.bags.columns import DECODERS
from dogbench.bags.definitions import definitions, kind_of
from dogbench.bags.events import decode_events
from dogbench.bags.layout import Layouts, MalformedError
from dogbench.episode.episode import Contacts, Episode, Event, Series
from dogbench.episode.setup import Setup
from dogbench.task.profile import bottle_roles

_BODY = ("collision_n_s", "trunk_on_ground_n_s", "person_n_s", "peak_collision_force_n")
_SENSED_BY = {"feet": ("feet_n_s",), "gripper": ("grips_n_s",), "body": _BODY}


def _joined(pieces: list[Series]) -> Series:
    if len(pieces) > 1:
        names = pieces[0].columns()
        pieces[:] = [replace(pieces[0], **{n: np.concatenate([getattr(piece, n) for piece in pieces]) for n in names})]
    return pieces[0]


def _covered(contacts: Contacts, setup: Setup) -> Contacts:
    """A zero from a body that no sensor covers is no evidence."""
    blind = [name for part, names in _SENSED_BY.items() if part not in setup.profile.contacts_cover for name in names]
    return replace(contacts, **{name: np.full_like(getattr(contacts, name), np.nan) for name in blind})


class Collector:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._layouts: dict[Topic, Layouts] = {}
        # By role, then by what the rows of a series must share: their frame or their joints.
        self._pieces: dict[str, dict[object, list[Series]]] = defaultdict(lambda: defaultdict(list))
        self._malformed = Counter[str]()

    def add(self, role: str, batch: Batch) -> None:
        topic = batch.topic
        if topic not in self._layouts:
            self._layouts[topic] = Layouts(
                definitions(topic.type, topic.definition), topic.type, topic.encoding == "ros1"
            )
        for layout, which in self._layouts[topic].group(batch.rows):
            rows = batch.rows[which]
            try:
                if layout is None:
                    raise MalformedError
                if role == "events":
                    self.events += decode_events(layout, rows)
                else:
                    piece = DECODERS[kind_of(role)][topic.type](layout, rows)
                    self._pieces[role][getattr(piece, "frame", None) or getattr(piece, "names", None)].append(piece)
            except (MalformedError, KeyError):
                self._malformed[role] += len(rows)

    def _series(self, role: str) -> list[Any]:
        return [_joined(pieces) for _, pieces in sorted(self._pieces[role].items(), key=lambda item: str(item[0]))]

    def _one(self, role: str, notes: list[str]) -> Any:
        found = sorted(self._series(role), key=len, reverse=True)
        for other in found[1:]:
            notes.append(f"ignored {len(other)} {role} poses in frame {other.frame!r}; most are in {found[0].frame!r}")
        return found[0] if found else None

    def _losses(self, events: list[Event]) -> dict[str, str]:
        losses = {role: f"{count} {role} messages could not be decoded" for role, count in self._malformed.items()}
        start, stop = (next((event for event in events if event.kind == kind), None) for kind in ("start", "stop"))
        if start and stop:
            for role, sent in stop.counts.items():
                got = sum(int(((s.t_ns >= start.t_ns) & (s.t_ns <= stop.t_ns)).sum()) for s in self._series(role))
                if kind_of(role) in DECODERS and got < sent:
                    losses[role] = f"{sent - got} of {sent} {role} messages were lost"
        return dict(sorted(losses.items()))

    def episode(self, setup: Setup, notes: Iterable[str] = ()) -> Episode:
        events = sorted(self.events, key=lambda event: event.t_ns)
        losses, notes = self._losses(events), list(notes)
        contacts = self._one("contacts", notes)
        bottles = {index: self._one(role, notes) for index, role in enumerate(bottle_roles(setup.bottles))}
        return Episode(
            setup=setup,
            base=self._one("base", notes),
            joints=tuple(self._series("joints")),
            imu=self._one("imu", notes),
            contacts=contacts and _covered(contacts, setup),
            bottles={index: poses for index, poses in bottles.items() if poses},
            events=tuple(events),
            lost=frozenset(losses),
            notes=(*notes, *losses.values()),
        )
