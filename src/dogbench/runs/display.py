"""Results on a terminal: tables on standard output, progress and remarks on standard error."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from dogbench.episode.result import Result
from dogbench.runs import folder
from dogbench.runs.folder import Entry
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


def _plain(text: str) -> str:
    """Names and reasons come from files and bags, and must not drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def say(text: str) -> None:
    print(_plain(text), file=sys.stderr)


@contextmanager
def progress(total: int) -> Iterator[Callable[[Result], None]]:
    """Yields the function to call with each result. Without a terminal there is no bar."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), "{task.description}", TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task, outcomes = bar.add_task("", total=total), Counter[str]()

        def advance(result: Result) -> None:
            outcomes[result.outcome] += 1
            bar.update(
                task, advance=1, description=", ".join(f"{n} {outcome}" for outcome, n in outcomes.most_common())
            )

        yield advance


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[str] = ()) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        grid.add_column(heading, justify="right" if heading in numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def _span(interval: Interval | None, form: str = ".3f") -> str:
    return " to ".join(format(end, form) for end in interval) if interval else "-"


def _label(entry: Entry) -> str:
    return entry.bag if entry.result.seed is None else f"{entry.bag} (seed {entry.result.seed})"


def _episodes(entries: Sequence[Entry]) -> None:
    rows = [
        (
            *(entry.bag, figure(entry.result.seed, "d"), entry.result.outcome, figure(entry.result.score)),
            *(figure(getattr(entry.result.measures, name), form) for name, form in _MEASURES.values()),
        )
        for entry in entries
    ]
    table(("bag", "seed", "outcome", "score", *_MEASURES), rows, ("seed", "score", *_MEASURES))


def _remarks(entries: Sequence[Entry]) -> None:
    lines = [f"{_label(e)}: {e.result.outcome}: {e.result.reason}" for e in entries if e.result.outcome != "delivered"]
    for note, count in Counter(note for entry in entries for note in entry.result.notes).items():
        first = next(entry for entry in entries if note in entry.result.notes)
        lines.append(f"{first.bag}{f' and {count - 1} more' if count > 1 else ''}: {note}")
    for line in lines[:_MOST_ROWS]:
        print(_plain(line))
    if len(lines) > _MOST_ROWS:
        print(f"and {len(lines) - _MOST_ROWS} more remarks; --json has them all")
    if lines:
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


def show(entries: Sequence[Entry], as_json: bool) -> None:
    if as_json:
        print(folder.dumps(folder.document(entries)), end="")
        return
    if entries:
        about = folder.shared_facts(entries)
        print(_plain(", ".join(f"{key} {value}" for key, value in about.items() if value)), end="\n\n")
        if len(entries) <= _MOST_ROWS:
            _episodes(entries)
            print()
        _remarks(entries)
    _totals([entry.result for entry in entries])
