"""Scoring bags and run folders again."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dogbench.bags.reading import Overrides, read_episode
from dogbench.episode.result import Result
from dogbench.errors import InputError
from dogbench.runs import folder
from dogbench.runs.folder import Entry
from dogbench.scoring.score import score


def find_bags(paths: Sequence[Path]) -> dict[Path, str]:
    """Each bag, and its name in the result."""
    bags: dict[Path, tuple[Path, str]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such bag or run folder")
        for bag in (folder.bags_in(path) if path.is_dir() else []) or [path]:
            bags.setdefault(bag.resolve(), (bag, bag.resolve().name if len(paths) == 1 else str(bag)))
    return dict(bags.values())


def _refuse_mixed_rules(entries: Sequence[Entry]) -> None:
    kinds = list({entry.result.rules_fingerprint: entry for entry in entries}.values())
    if len(kinds) > 1:
        both = " and ".join(f"{e.bag} ({e.result.rules}, {e.result.rules_fingerprint})" for e in kinds[:2])
        raise InputError(f"{both} were recorded under different rules; score them apart, or all by one --rules")


def rescore(bags: dict[Path, str], overrides: Overrides, on_result: Callable[[Result], None]) -> list[Entry]:
    entries = []
    for bag, name in bags.items():
        episode = read_episode(bag, overrides)
        try:
            entries.append(Entry(name, score(episode)))
        except InputError as error:
            raise InputError(f"{bag}: {error}") from None
        on_result(entries[-1].result)
    _refuse_mixed_rules(entries)
    return entries
