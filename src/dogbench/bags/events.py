"""Episode events as messages, and the setup that the start event carries."""

import json
from collections.abc import Iterator

import numpy as np
from pydantic import ValidationError

from dogbench.bags.definitions import EVENT_TYPE, definitions
from dogbench.bags.layout import Layout, Rows
from dogbench.bags.packer import header, serialise
from dogbench.episode.episode import Event
from dogbench.episode.setup import FORMAT, Setup
from dogbench.errors import InputError
from dogbench.task.files import explain


def encode_event(event: Event) -> bytes:
    texts = {
        name: getattr(event, name).encode(errors="replace").decode() for name in ("kind", "cause", "detail", "setup")
    }
    numbers = {"bottle": event.bottle, "impulse_n_s": event.impulse_n_s}
    counts = {"roles": list(event.counts), "counts": list(event.counts.values())}
    return serialise(EVENT_TYPE, {"header": header(event.t_ns), **texts, **numbers, **counts})


def decode_events(layout: Layout, rows: Rows) -> Iterator[Event]:
    texts = {name: layout.texts[name] for name in ("kind", "cause", "detail", "setup")}
    for row in rows[:, None]:
        (sec, nanosec), (bottle,), counts = (
            layout.take(row, path, np.int64)[0].tolist() for path in ("header.stamp", "bottle", "counts")
        )
        yield Event(
            t_ns=sec * 10**9 + nanosec,
            bottle=bottle,
            impulse_n_s=layout.take(row, "impulse_n_s").item(),
            counts=dict(zip(layout.strings("roles"), counts, strict=False)),
            **texts,
        )


def decode_event(data: bytes) -> Event:
    layout = Layout(definitions(EVENT_TYPE, ""), EVENT_TYPE, data)
    return next(decode_events(layout, np.frombuffer(data, np.uint8)[None]))


def start_event(t_ns: int, setup: Setup) -> Event:
    return Event(t_ns, "start", setup=setup.model_dump_json(exclude_none=True))


def setup_of(start: Event) -> Setup | None:
    if not start.setup:
        return None
    try:
        stored = json.loads(start.setup)
        if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(
                f"written in format {stored['format']}, and this dogbench reads up to {FORMAT}; upgrade it"
            )
        return Setup.model_validate(stored)
    except ValidationError as error:
        raise InputError(f"the start event's setup is not valid: {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the start event's setup is not JSON: {error}") from None
