"""A run: its episodes spread over worker processes, and its results saved as they come."""

import multiprocessing
import shutil
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from dogbench.agents.needs import Needs
from dogbench.episode.result import Result
from dogbench.errors import HarnessError, InputError
from dogbench.processes import become_child, cores
from dogbench.runner import worker
from dogbench.runs import folder
from dogbench.runs.folder import Entry
from dogbench.runs.plan import Plan
from dogbench.runs.salvage import salvage
from dogbench.runs.setups import Setups, episodes_of


@dataclass(frozen=True)
class Run:
    """``failure``, such as a full disk, is what ended it early; the entries are those finished by then."""

    folder: Path
    entries: list[Entry]
    interrupted: bool
    failure: HarnessError | None = None


class _Worker:
    """A pool of one, so that a worker's death takes no other's episode with it."""

    def __init__(self, plan: Plan) -> None:
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), become_child)
        # The child inherits the mask, so Ctrl-C cannot reach it while it is still starting.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        self.ready = self.pool.submit(worker.prepare, plan)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def close(self, busy: bool) -> None:
        if busy:
            for process in list((self.pool._processes or {}).values()):  # public only from Python 3.14
                process.kill()
        self.pool.shutdown(cancel_futures=True)


class _Crew:
    def __init__(self, plan: Plan, size: int) -> None:
        self._plan = plan
        self._idle = [_Worker(plan) for _ in range(size)]
        self._busy: dict[Future[Result], tuple[_Worker, int]] = {}

    def check(self) -> Needs:
        try:
            errors = [hand.ready.exception() for hand in self._idle]
            if not all(errors) and isinstance(error := next(filter(None, errors), None), InputError):
                raise InputError(f"{error}; it loads in some workers only, so try --workers 1")
            return [hand.ready.result() for hand in self._idle][-1]
        except BrokenProcessPool:
            raise HarnessError("the simulator's process died as it started") from None

    def results(self, episodes: list[tuple[Setups, int]], track: str, out: Path) -> Iterator[tuple[int, Result]]:
        plan, waiting = self._plan, list(reversed(range(len(episodes))))
        while waiting or self._busy:
            while waiting and self._idle:
                hand, index = self._idle[-1], waiting[-1]
                setups, seed = episodes[index]
                try:
                    future = hand.pool.submit(
                        worker.work, plan, setups.but(track=track), seed, out / folder.bag_name(index)
                    )
                except BrokenProcessPool:
                    self._idle[-1] = _Worker(plan)
                else:
                    self._busy[future] = (self._idle.pop(), waiting.pop())
            for future in wait(self._busy, return_when=FIRST_COMPLETED).done:
                hand, index = self._busy.pop(future)
                self._idle.append(hand)
                try:
                    result = future.result()
                except BrokenProcessPool:
                    setups, seed = episodes[index]
                    bag, setup = out / folder.bag_name(index), setups.but(track=track).for_seed(seed)
                    result = salvage(bag, setup, "harness_error", "the simulator's process died")
                yield index, result

    def close(self) -> None:
        for hand, _ in self._busy.values():
            hand.close(busy=True)
        for hand in self._idle:
            hand.close(busy=not hand.ready.done())


def run(plan: Plan, workers: int | None = None, on_result: Callable[[Result, int], None] = lambda *_: None) -> Run:
    """Nothing is written until all input has been checked. Ctrl-C keeps the finished episodes, and no others."""
    worker.check_display(plan)
    folder.check_unused(plan.out)
    journal, interrupted, failure = None, False, None
    # A single scene is read while the workers start.
    episodes = episodes_of(plan) if plan.suite else []
    count = len(episodes) or plan.episodes
    try:
        with closing(_Crew(plan, 1 if plan.gui else min(workers or cores(), count))) as crew:
            episodes = episodes or episodes_of(plan)
            track = crew.check().track_given(plan.track)
            journal = folder.Journal(folder.claim(plan.out))
            for index, result in crew.results(episodes, track, journal.folder):
                journal.add(folder.bag_name(index), result)
                on_result(result, len(episodes))
    except KeyboardInterrupt:
        if journal is None:
            raise
        interrupted = True
    except (HarnessError, OSError) as error:
        if journal is None:
            raise
        failure = error if isinstance(error, HarnessError) else HarnessError.of(error, journal.folder)
    finally:
        if journal:
            for bag in {*folder.bags_in(journal.folder)} - {journal.folder / entry.bag for entry in journal.entries}:
                shutil.rmtree(bag)
            journal.save()
    assert journal
    return Run(journal.folder, journal.entries, interrupted, failure)
