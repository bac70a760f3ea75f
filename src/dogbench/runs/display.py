"""A run's progress and results, on a terminal."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dogbench.episode.result import Result
from dogbench.runs import folder
from dogbench.runs.folder import Entry
from dogbench.runs.terminal import figure, line, table
from dogbench.stats.intervals import Interval, bootstrap_mean
from dogbench.stats.summary import summarise

_MOST_ROWS = 25
_MEASURES = {
    "time s": ("duration_s", ".1f"),
    "path m": ("path_length_m", ".2f"),
    "jerk": ("mean_jerk_m_s3", ".1f"),
    "energy J": ("energy_j", ".0f"),
    "falls": ("falls", "d"),
    "hit N·s": ("collision_impulse_n_s", ".1f"),
}


@contextmanager
def progress(total: int) -> Iterator[Callable[..., None]]:
    """Yields the function to call with each result, and a new total. Without a terminal there is no bar."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), "{task.description}", TimeRemainingColumn())
    # No refreshing thread, since re-scoring forks its workers.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, auto_refresh=False
    ) as bar:
        task, outcomes = bar.add_task("", total=total), Counter[str]()

        def advance(result: Result, total: int | None = None) -> None:
            outcomes[result.outcome] += 1
            bar.update(
                task,
                total=total,
                advance=1,
                refresh=True,
                description=", ".join(f"{n} {outcome}" for outcome, n in outcomes.most_common()),
            )

        yield advance


def _span(interval: Interval | None, form: str = ".3f") -> str:
    return " to ".join(format(end, form) for end in interval) if interval else "-"


def _name(entry: Entry) -> str:
    return entry.bag if entry.start_s is None else f"{entry.bag} at {entry.start_s:.1f} s"


def _label(entry: Entry) -> str:
    return _name(entry) if entry.result.seed is None else f"{_name(entry)} (seed {entry.result.seed})"


def _episodes(entries: Sequence[Entry], heading: str = "bag") -> None:
    rows = [
        (
            *(_name(entry), figure(entry.result.seed, "d"), entry.result.outcome, figure(entry.result.score)),
            *(figure(getattr(entry.result.measures, name), form) for name, form in _MEASURES.values()),
        )
        for entry in entries
    ]
    table((heading, "seed", "outcome", "score", *_MEASURES), rows, ("seed", "score", *_MEASURES))


def _change(old: float | None, new: float | None) -> float | None:
    return None if old is None or new is None else new - old


def _side_by_side(entries: Sequence[Entry]) -> None:
    """Of a long run, the episodes that changed most."""
    rows: list[tuple[str, ...]]
    pairs = [(entry, entry.before or entry.result, entry.result) for entry in entries]
    if len(pairs) > _MOST_ROWS:
        pairs.sort(key=lambda p: (p[1].outcome == p[2].outcome, -abs(_change(p[1].score, p[2].score) or 0)))
    rows = [
        (
            *(_name(entry), figure(new.seed, "d"), old.outcome, new.outcome),
            *(figure(old.score), figure(new.score), figure(_change(old.score, new.score), "+.3f")),
        )
        for entry, old, new in pairs[:_MOST_ROWS]
    ]
    if len(pairs) > _MOST_ROWS:
        rows.append((f"{len(pairs) - _MOST_ROWS} more, which changed less",))
    was, now = summarise([old for _, old, _ in pairs]), summarise([new for _, _, new in pairs])
    rates = (f"{figure(summary.success_rate, '.0%')} delivered" for summary in (was, now))
    rows.append(
        ("all", "", *rates, figure(was.score), figure(now.score), figure(_change(was.score, now.score), "+.3f"))
    )
    scores = ("old score", "new score", "change")
    table(("bag", "seed", "old outcome", "new outcome", *scores), rows, ("seed", *scores))


def _remarks(entries: Sequence[Entry]) -> None:
    lines = [f"{_label(e)}: {e.result.outcome}: {e.result.reason}" for e in entries if e.result.outcome != "delivered"]
    for note, count in Counter(note for entry in entries for note in entry.result.notes).items():
        first = next(entry for entry in entries if note in entry.result.notes)
        lines.append(f"{_name(first)}{f' and {count - 1} more' if count > 1 else ''}: {note}")
    for remark in lines[:_MOST_ROWS]:
        line(remark)
    if len(lines) > _MOST_ROWS:
        print(f"and {len(lines) - _MOST_ROWS} more remarks; --json has them all")
    if lines:
        print()


def _by_scene(entries: Sequence[Entry]) -> None:
    rows = [
        (
            *(name, f"{s.episodes}", f"{s.counted}", f"{s.excluded}", figure(s.success_rate, ".0%")),
            *(_span(s.success_interval, ".0%"), figure(s.score), _span(s.score_interval)),
        )
        for name, s in folder.by_scene(entries).items()
    ]
    if rows:
        numbers = ("attempted", "counted", "excluded", "delivered", "score")
        table(("scene", *numbers[:4], "95% interval", "score", "95% interval"), rows, numbers)
        print()


def _totals(results: Sequence[Result]) -> None:
    summary, counted = summarise(results), [result for result in results if result.counts]
    if counted:
        rows = [
            ("success rate", figure(summary.success_rate, ".1%"), _span(summary.success_interval, ".1%")),
            ("score", figure(summary.score), _span(summary.score_interval)),
        ]
        for name in counted[0].metrics:
            values = [value for result in counted if (value := result.metrics[name]) is not None]
            mean = sum(values) / len(values) if values else None
            # The first two are rates, whose bootstrap would have no width at 0 or 100%.
            interval = None if name in ("task_complete", "grasp_success") else bootstrap_mean(values)
            partly = f" ({len(values)} measured)" if len(values) < len(counted) else ""
            rows.append((f"  {name}{partly}", figure(mean), _span(interval)))
        table(("", "mean", "95% interval"), rows, ("mean",))
        print()
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in summary.outcomes.items())
    counts = f"{summary.episodes} attempted, {summary.counted} counted, {summary.excluded} excluded"
    print(f"{counts}: {outcomes}" if outcomes else counts)


def before_and_after(before: Result, after: Result) -> None:
    _episodes([Entry("before", before), Entry("after", after)], "")
    line()
    line(f"before: {before.reason}")
    line(f"after: {after.reason}")
    for note in after.notes:
        if note not in before.notes:
            line(note)


def show(entries: Sequence[Entry], as_json: bool) -> None:
    if as_json:
        print(folder.dumps(folder.document(entries)), end="")
        return
    if entries:
        about = folder.shared_facts(entries)
        line(", ".join(f"{key} {value}" for key, value in about.items() if value))
        line()
        if any(entry.before for entry in entries):
            _side_by_side(entries)
            print()
        elif len(entries) <= _MOST_ROWS:
            _episodes(entries)
            print()
        _remarks(entries)
        _by_scene(entries)
    _totals([entry.result for entry in entries])
