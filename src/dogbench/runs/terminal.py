"""Text for a terminal: tables and lines on standard output, remarks on standard error."""

import sys
from collections.abc import Iterable, Sequence


def plain(text: str) -> str:
    """Names and reasons come from files and bags, and must not drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def say(text: str) -> None:
    print(plain(text), file=sys.stderr)


def line(text: str = "") -> None:
    print(plain(text))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[str] = ()) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        grid.add_column(heading, justify="right" if heading in numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)
