"""Scoring bags and run folders again."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import Found, read_episodes
from dogbench.episode.result import Result
from dogbench.errors import HarnessError, InputError, UnreadableError
from dogbench.processes import become_child, cores
from dogbench.runs import folder
from dogbench.runs.folder import Entry
from dogbench.runs.salvage import unscored
from dogbench.runs.series import Series
from dogbench.scoring.score import score


@dataclass(frozen=True)
class Job:
    """A bag, and its name in the result."""

    path: Path
    name: str
    in_run: bool = False


def find_bags(paths: Sequence[Path]) -> list[Job]:
    jobs: dict[Path, Job] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such bag or run folder")
        run = folder.bags_in(path) if path.is_dir() else []
        if not run and (path / folder.SERIES_FILE).is_file() and len(runs := Series(path).run_folders()) > 1:
            each = ", ".join(map(str, runs.values()))
            raise InputError(f"{path}: a series of several agents has no one score; score each of {each}")
        if not run and (path / folder.RESULT_FILE).is_file():
            raise InputError(f"{path}: this run holds no bags")
        for bag in run or [path]:
            jobs.setdefault(bag.resolve(), Job(bag, bag.resolve().name if len(paths) == 1 else str(bag), bool(run)))
    return list(jobs.values())


def _entry(found: Found, job: Job, overrides: Overrides, placed: bool) -> Entry:
    episode, before = found.episode, None
    try:
        if overrides.rules:
            before, episode = (
                score(episode),
                replace(episode, setup=episode.setup.model_copy(update={"rules": overrides.rules})),
            )
        return Entry(job.name, score(episode), found.start_s if placed else None, before)
    except InputError as error:
        guesses = [note for note in episode.notes if note.startswith("assumed")]
        raise InputError("; ".join([f"{job.path}: {error}", *guesses])) from None


def score_bag(overrides: Overrides, job: Job) -> list[Entry]:
    """With other rules, each episode is also scored under its own."""
    try:
        found = read_episodes(job.path, replace(overrides, rules=None))
    except UnreadableError as error:
        if not job.in_run:
            raise
        # One bag that a crash left empty must not keep the rest of its run from being scored.
        return [Entry(job.name, unscored(job.path, error, setup=overrides.setup(None)))]
    placed = len(found) > 1 or overrides.start_s is not None
    return [_entry(one, job, overrides, placed) for one in found]


def _scored(jobs: Sequence[Job], overrides: Overrides, workers: int) -> Iterator[list[Entry]]:
    work = partial(score_bag, overrides)
    yield work(jobs[0])  # here first, so that forked workers begin with warm caches
    if min(workers, len(jobs) - 1) < 2:
        yield from map(work, jobs[1:])
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(min(workers, len(jobs) - 1), context, become_child)
    try:
        yield from pool.map(work, jobs[1:])
    except BrokenProcessPool:
        raise HarnessError("a worker process died; if memory ran out, try --workers 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _refuse_mixed_rules(entries: Sequence[Entry]) -> None:
    kinds = list({entry.result.rules_fingerprint: entry for entry in entries if entry.result.counts}.values())
    if len(kinds) > 1:
        both = " and ".join(f"{e.bag} ({e.result.rules}, {e.result.rules_fingerprint})" for e in kinds[:2])
        raise InputError(f"{both} were recorded under different rules; score them apart, or all by one --rules")


def rescore(
    jobs: Sequence[Job],
    overrides: Overrides,
    workers: int | None = None,
    on_bag: Callable[[Result], None] = lambda _: None,
) -> list[Entry]:
    if len(jobs) > 1 and (overrides.marks or overrides.start_s is not None or overrides.end_s is not None):
        raise InputError(f"--marks, --start and --end speak of one bag, and {len(jobs)} were given")
    entries = []
    with closing(_scored(jobs, overrides, workers or cores())) as results:  # type: ignore[type-var]
        for found in results:
            entries += found
            on_bag(found[-1].result)
    _refuse_mixed_rules(entries)
    return entries
