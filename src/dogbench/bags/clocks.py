"""Mending the stamps of a bag that dogbench did not record. Whatever is changed is said in a note.

Header stamps are what counts. The recorder's times serve only where those are unusable, or to tell two clocks apart.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.bags.collector import Stream
from dogbench.episode.episode import Stamps
from dogbench.errors import InputError

# Less than this is latency or a reordering, not another clock.
OTHER_CLOCK_NS = 500_000_000
_STEP_BACK_NS = 50_000_000
_MOST_STEPS = 20
_MOST_OFFSETS = 8
_FASTEST_PACE = 10


def _period_ns(t_ns: Stamps) -> int:
    steps = np.diff(t_ns[:1000])
    return max(1, int(np.median(steps[steps > 0]))) if (steps > 0).any() else 1


def _strays(stream: Stream) -> NDArray[np.bool_]:
    """Stamps of zero from before the first ``/clock``, stale first messages, and lone wild stamps."""
    t_ns, far = stream.series.t_ns, max(OTHER_CLOCK_NS, 5 * _period_ns(stream.series.t_ns))
    stray = t_ns <= 0
    if t_ns[0] == 0 and not stray.all() and t_ns[stray.argmin()] < far:
        stray[stray.argmin() - 1] = False  # this clock really began at zero
    kept = np.flatnonzero(~stray)
    steps, waits = np.diff(t_ns[kept]), np.diff(stream.log_ns[kept])
    if len(steps) > 2 and (wild := np.abs(steps) > far).any():
        stray[kept[1:-1]] = wild[:-1] & wild[1:] & ((steps[:-1] > 0) != (steps[1:] > 0))
        for end in (0, -1):
            stray[kept[end]] = (
                wild[end] and abs(steps[end]) > 4 * abs(waits[end]) and not stray[kept[1 if end == 0 else -2]]
            )
    return stray


def _repeats(stream: Stream, at: int) -> int:
    """How many rows from ``at`` on only repeat those just before, as when two files of a split bag overlap."""
    t_ns = stream.series.t_ns
    same = np.flatnonzero(t_ns[:at] == t_ns[at])
    if not len(same):
        return 0
    count = min(at - int(same[-1]), len(t_ns) - at)
    before, after = (stream.series.rows(slice(first, first + count)).columns() for first in (int(same[-1]), at))
    equal = (np.array_equal(rows, after[name], equal_nan=rows.dtype.kind == "f") for name, rows in before.items())
    return count if all(equal) else 0


def without_repeats(stream: Stream) -> Stream:
    steps = np.flatnonzero(np.diff(stream.series.t_ns) <= 0) + 1
    for at in reversed(steps.tolist() if len(steps) <= _MOST_STEPS else []):
        if repeated := _repeats(stream, at):
            stream = stream.rows(np.r_[:at, at + repeated : len(stream.series)])
    return stream


def _only_out_of_order(stream: Stream, at: int) -> bool:
    """Whether sorting alone gives the stretch that was stepped over as many messages as its rate asks for."""
    t_ns = stream.series.t_ns
    span_ns, wait_ns = int(t_ns[at - 1] - t_ns[at]), int(stream.log_ns[at] - stream.log_ns[at - 1])
    if span_ns > OTHER_CLOCK_NS and wait_ns >= 0:
        return False
    inside = np.count_nonzero((t_ns >= t_ns[at]) & (t_ns <= t_ns[at - 1]))
    expected = span_ns / _period_ns(t_ns)
    return 0.67 * expected - 3 <= int(inside) <= 1.5 * expected + 3


def _forwards(stream: Stream, name: str, notes: list[str]) -> Stream:
    """Where the clock was set back, what follows is joined on to what came before."""
    steps = np.flatnonzero(np.diff(stream.series.t_ns) < -_STEP_BACK_NS) + 1
    for at in reversed(steps.tolist() if len(steps) <= _MOST_STEPS else []):
        t_ns, log_ns = stream.series.t_ns.copy(), stream.log_ns.copy()
        if repeated := _repeats(stream, at):
            stream = stream.rows(np.r_[:at, at + repeated : len(t_ns)])
        elif not _only_out_of_order(stream, at):
            back_ns, wait_ns = int(t_ns[at - 1] - t_ns[at]), int(log_ns[at] - log_ns[at - 1])
            if wait_ns <= 0:
                log_ns[at:] += _period_ns(log_ns) - wait_ns
            t_ns[at:] += back_ns + (wait_ns if wait_ns > 0 else _period_ns(t_ns))
            stream = replace(stream.stamped(t_ns), log_ns=log_ns)
            notes.append(f"the stamps of {name} go back by {back_ns / 1e9:.2f} s; what follows was joined on")
    return stream


def mended(stream: Stream, name: str, notes: list[str]) -> Stream:
    """One topic's stamps, made to run forwards."""
    t_ns = stream.series.t_ns
    steps = np.diff(t_ns)
    if t_ns[0] > 0 and (not len(steps) or 0 < steps.min() <= steps.max() <= OTHER_CLOCK_NS):
        return stream
    jumps_about = np.count_nonzero(steps < -OTHER_CLOCK_NS) > _MOST_STEPS
    # Publishers with clocks of their own give a few offsets from the recorder's. Any more, and its order is at fault.
    if jumps_about and len(np.unique((stream.log_ns - t_ns) // OTHER_CLOCK_NS)) > _MOST_OFFSETS:
        return stream.rows(np.argsort(t_ns, kind="stable"))
    if jumps_about or (t_ns == t_ns[0]).all():
        notes.append(f"the stamps of {name} are unset or jump about; used the recorder's times, whose jitter adds jerk")
        stream = stream.stamped(stream.log_ns)
    elif (stray := _strays(stream)).any():
        notes.append(f"ignored {np.count_nonzero(stray)} messages on {name} whose stamps are zero or far from the rest")
        stream = stream.rows(~stray)
    return _forwards(stream, name, notes)


def shifted_note(name: str, offset_ns: float) -> str:
    return f"{name} is stamped by a clock that is {-offset_ns / 1e9:+.2f} s off; shifted it"


def on_clock_of(reference: Stream, stream: Stream, name: str, notes: list[str]) -> Stream:
    """Put a topic that is stamped by another clock on the reference's, going by when both were recorded."""
    t_ns, theirs = stream.series.t_ns, reference.series.t_ns
    if not (len(t_ns) and len(theirs)):
        return stream
    later_start_ns, later_end_ns = int(t_ns[0] - theirs[0]), int(t_ns[-1] - theirs[-1])
    if max(abs(later_start_ns), abs(later_end_ns)) <= OTHER_CLOCK_NS or not np.ptp(reference.log_ns):
        return stream
    # Another clock moves both ends the same way. Receive times may be anything, and never overrule stamps that fit.
    displaced = (
        min(later_start_ns, later_end_ns) > OTHER_CLOCK_NS or max(later_start_ns, later_end_ns) < -OTHER_CLOCK_NS
    )
    overlaps = t_ns[0] <= theirs[-1] and t_ns[-1] >= theirs[0]
    order = np.argsort(reference.log_ns, kind="stable")
    log_ns, theirs = reference.log_ns[order], theirs[order]
    inside = (stream.log_ns >= log_ns[0]) & (stream.log_ns <= log_ns[-1])
    # Beyond the reference's ends its clock is taken to run as the recorder's does.
    lead = np.interp(stream.log_ns - log_ns[0], log_ns - log_ns[0], (theirs - theirs[0]) - (log_ns - log_ns[0]))
    mapped = theirs[0] + (stream.log_ns - log_ns[0]) + lead.round().astype(np.int64)
    offsets = (mapped - t_ns)[inside] if inside.any() else mapped - t_ns
    low, offset_ns, high = np.quantile(offsets, [0.05, 0.5, 0.95], method="nearest").tolist()
    # Such as a start and a stop on either side of the data. Out there, a simulated clock's pace is a guess.
    beyond_ns = 0 if inside.any() else int(np.abs(stream.log_ns - stream.log_ns.clip(log_ns[0], log_ns[-1])).max())
    if abs(offset_ns) <= OTHER_CLOCK_NS + _FASTEST_PACE * beyond_ns:
        return stream
    if overlaps and not (displaced and inside.any()):
        if inside.any() and high - low <= OTHER_CLOCK_NS:
            notes.append(
                f"{name} was received {offset_ns / 1e9:+.2f} s out of step with the rest; its stamps were kept"
            )
        return stream
    if high - low > OTHER_CLOCK_NS:
        notes.append(f"{name} is stamped by a clock that runs at another speed; placed it by the recorder's times")
        return stream.stamped(mapped)
    notes.append(shifted_note(name, offset_ns))
    return stream.stamped(t_ns + offset_ns)


def _restarts(role: str, series: Any) -> Stamps:
    """For each row, how often the clock has begun again before it."""
    if role != "events":
        return np.cumsum(np.diff(series.t_ns, prepend=series.t_ns[0]) < -_STEP_BACK_NS)
    # Only a start begins a run: a referee's mark may be stamped earlier than the one before it.
    anew, latest_ns, start_ns = [], None, None
    for event in series.events:
        behind = latest_ns is not None and event.t_ns < latest_ns - _STEP_BACK_NS
        anew.append(event.kind == "start" and (behind or event.t_ns == start_ns))
        latest_ns, start_ns = event.t_ns, event.t_ns if event.kind == "start" else start_ns
    return np.cumsum(anew)


def apart(streams: dict[str, list[Stream]]) -> dict[str, list[Stream]]:
    """Runs that each began their clock anew, recorded into one bag, are moved apart."""
    runs = max((int(_restarts("events", s.series)[-1]) for s in streams.get("events", [])), default=0)
    if not runs:
        return streams
    every = [(role, stream) for role, found in streams.items() for stream in found]
    for role, stream in every:
        if _restarts(role, stream.series)[-1] != runs:
            raise InputError(
                f"the clock begins anew {runs} time(s) in the events but not in {role}; split the bag there"
            )
    ends = [int(end) for _, stream in every for end in (stream.series.t_ns.min(), stream.series.t_ns.max())]
    step_ns = 10**9 + max(ends) - min(ends)
    if step_ns * runs > 2**62:
        raise InputError(f"the clock begins anew {runs} time(s), and the stamps lie years apart; split the bag")
    return {
        role: [s.stamped(s.series.t_ns + step_ns * _restarts(role, s.series)) for s in found]
        for role, found in streams.items()
    }
