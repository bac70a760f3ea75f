"""A series of real trials: which comes next, and what became of each attempt.

Nothing is kept in memory, because another process may correct a trial or extend the series at any time.
"""

import json
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from pydantic import ValidationError, model_validator

from dogbench.bags.corrections import CORRECTIONS_FILE
from dogbench.bags.reading import read_episode
from dogbench.episode.result import Result
from dogbench.episode.ruling import Ruling
from dogbench.errors import InputError
from dogbench.runs import folder as run_folder
from dogbench.runs.corrections import correct
from dogbench.runs.folder import SERIES_FILE, Entry
from dogbench.runs.plan import MAX_EPISODES
from dogbench.runs.salvage import salvage_as_recorded, unscored
from dogbench.scoring.score import score
from dogbench.task.files import Model, explain

FORMAT = 1
MAX_ATTEMPTS = 3
_LONGEST_NAME = 40
_UNRULED = "nobody ruled on it; `dogbench correct --unvoid` with its outcome and collisions makes it count"


@dataclass(frozen=True)
class Trial:
    """``number`` and ``attempt`` count from 1."""

    number: int
    total: int
    seed: int
    agent: str
    attempt: int
    bag: Path


class _Stored(Model):
    """``order`` holds each trial's seed and agent, and ``recorded`` each attempt's agent and bag, oldest first."""

    format: int = FORMAT
    agents: tuple[str, ...]
    seeds: tuple[int, ...]
    settings: dict[str, str]
    order: tuple[tuple[int, str], ...]
    recorded: tuple[tuple[str, str], ...] = ()

    @model_validator(mode="after")
    def _fits_together(self) -> "_Stored":
        if sorted(self.order) != sorted((seed, agent) for seed in self.seeds for agent in self.agents):
            raise ValueError("the order does not hold each agent once for each seed")
        return self

    def run_name(self, agent: str) -> str:
        """The number keeps apart agents whose names differ only in what is left out."""
        if len(self.agents) == 1:
            return "."
        words = re.findall(r"\w+", agent.rpartition("/")[2].replace(".py:", ":"))
        return f"{self.agents.index(agent) + 1}_{'_'.join(words)[:_LONGEST_NAME] or 'agent'}"


def _drawn(agents: Sequence[str], seeds: Sequence[int]) -> tuple[tuple[int, str], ...]:
    entropy = random.SystemRandom()
    return tuple((seed, agent) for seed in seeds for agent in entropy.sample(agents, len(agents)))


def _is_unruled(bag: Path) -> bool:
    episode = read_episode(bag)
    return bool(episode.setup.rig and not episode.marks("closed"))


def _check(agents: Sequence[str], seeds: range) -> None:
    if not (agents and all(agent.strip() for agent in agents)):
        raise InputError("a series needs at least one agent, and each a name")
    if twice := [agent for agent in agents if agents.count(agent) > 1]:
        raise InputError(f"the agent {twice[0]!r} is named twice")
    if not seeds or seeds[MAX_EPISODES:]:
        raise InputError(f"a series needs from 1 to {MAX_EPISODES:,} seeds")


def _differences(stored: _Stored, agents: Sequence[str], seeds: range, settings: Mapping[str, str]) -> Iterator[str]:
    if set(agents) != set(stored.agents):
        yield f"agents {list(stored.agents)}, not {list(agents)}"
    if tuple(seeds[: len(stored.seeds)]) != stored.seeds:
        yield f"seeds {stored.seeds[0]} to {stored.seeds[-1]}, not {seeds[0]} to {seeds[-1]}"
    for name in sorted({*stored.settings, *settings}):
        if stored.settings.get(name) != settings.get(name):
            was, now = (repr(values[name]) if name in values else "unset" for values in (stored.settings, settings))
            yield f"{name} {was}, not {now}"


@dataclass(frozen=True)
class Series:
    folder: Path

    @staticmethod
    def open(out: Path | None, agents: Sequence[str], seeds: range, settings: Mapping[str, str]) -> "Series":
        """Begin a series, or resume the same one. With no ``out``, it gets a new folder under ``bags/``."""
        _check(agents, seeds)
        if out and (out / SERIES_FILE).exists():
            series = Series.load(out)
            series._resume(agents, seeds, settings)
            return series
        try:
            stored = _Stored(
                agents=tuple(agents), seeds=tuple(seeds), settings=dict(settings), order=_drawn(agents, seeds)
            )
        except ValidationError as error:
            raise InputError(f"not a valid series: {explain(error)}") from None
        series = Series(run_folder.claim(out))
        if len(agents) > 1:
            for agent in agents:
                run_folder.claim(series.folder / stored.run_name(agent))
        series._save(stored)
        if len(agents) > 1:
            (series.folder / run_folder.RESULT_FILE).unlink()  # it only staked the claim
        return series

    @staticmethod
    def load(folder: Path) -> "Series":
        series = Series(folder)
        series.runs()  # so that damage shows before a trial is run, not after it
        return series

    def next(self) -> Trial | None:
        """The first trial that has no result that counts, and attempts left. Its bag does not exist yet."""
        return next(self._pending(), None)

    def record(self, trial: Trial, result: Result) -> None:
        self._record(trial.agent, trial.bag, replace(result, seed=trial.seed))

    def recover(self, cause: str, detail: str) -> None:
        """Close and record each bag that has no result yet. No recorder may be running."""
        for agent, run in self.run_folders().items():
            listed = {entry.bag for entry in run_folder.load(run)}
            for bag in (bag for bag in run_folder.bags_in(run) if bag.name not in listed):
                try:
                    result = salvage_as_recorded(bag, cause, detail)
                except InputError as error:
                    result = replace(unscored(bag, error, detail), agent=agent)
                if result.seed is None:
                    result = replace(result, seed=next((t.seed for t in self._pending() if t.agent == agent), None))
                self._record(agent, bag, result)
                if result.counts and result.outcome != "agent_error" and _is_unruled(bag):
                    correct(bag, Ruling(void=_UNRULED), detail)

    def last(self) -> Trial | None:
        """The most recently recorded attempt."""
        stored, runs = self._stored(), self.runs()
        for agent, bag in reversed(stored.recorded):
            seeds = {entry.bag: entry.result.seed for entry in runs.get(agent, ())}
            if (seed := seeds.get(bag)) is not None and (seed, agent) in stored.order:
                attempt = [name for name in seeds if seeds[name] == seed].index(bag) + 1
                path = self.folder / stored.run_name(agent) / bag
                return Trial(stored.order.index((seed, agent)) + 1, len(stored.order), seed, agent, attempt, path)
        return None

    def runs(self) -> dict[str, list[Entry]]:
        """Every attempt, by agent."""
        return {agent: run_folder.load(run) for agent, run in self.run_folders().items()}

    def run_folders(self) -> dict[str, Path]:
        stored = self._stored()
        return {agent: self.folder / stored.run_name(agent) for agent in stored.agents}

    def _pending(self) -> Iterator[Trial]:
        stored, runs = self._stored(), self.runs()
        attempts: dict[tuple[int | None, str], list[Result]] = {}
        for agent, entries in runs.items():
            for entry in entries:
                attempts.setdefault((entry.result.seed, agent), []).append(entry.result)
        for number, (seed, agent) in enumerate(stored.order, start=1):
            results = attempts.get((seed, agent), [])
            if len(results) < MAX_ATTEMPTS and not any(result.counts for result in results):
                run, listed = self.folder / stored.run_name(agent), {entry.bag for entry in runs[agent]}
                bags = (run / run_folder.bag_name(index) for index in count(len(listed)))
                bag = next(bag for bag in bags if bag.name not in listed and not bag.exists())
                yield Trial(number, len(stored.order), seed, agent, len(results) + 1, bag)

    def _record(self, agent: str, bag: Path, result: Result) -> None:
        # First, since ``last`` passes over an attempt that a crash left without its result.
        with run_folder.locked(self.folder):
            stored = self._stored()
            self._save(stored.model_copy(update={"recorded": (*stored.recorded, (agent, bag.name))}))
        with run_folder.locked(bag.parent):
            if (bag / CORRECTIONS_FILE).exists():  # perhaps since it was scored
                try:
                    result = score(read_episode(bag))
                except InputError as error:
                    result = replace(unscored(bag, error), agent=agent, seed=result.seed)
            run_folder.put(bag.parent, Entry(bag.name, result))

    def _resume(self, agents: Sequence[str], seeds: range, settings: Mapping[str, str]) -> None:
        with run_folder.locked(self.folder):
            stored = self._stored()
            if differences := "; ".join(_differences(stored, agents, seeds, settings)):
                raise InputError(f"{self.folder}: holds a series with {differences}; ask for the same, or a new folder")
            if more := seeds[len(stored.seeds) :]:
                order = stored.order + _drawn(stored.agents, more)
                self._save(stored.model_copy(update={"seeds": tuple(seeds), "order": order}))

    def _save(self, stored: _Stored) -> None:
        run_folder.write_whole(self.folder / SERIES_FILE, stored.model_dump_json(indent=1) + "\n")

    def _stored(self) -> _Stored:
        path = self.folder / SERIES_FILE
        try:
            content = json.loads(path.read_bytes())
            run_folder.check_format(path, content["format"], FORMAT)
            return _Stored.model_validate(content)
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{self.folder}: holds no series: there is no {SERIES_FILE}") from None
        except ValidationError as error:
            raise InputError(f"{path}: not a dogbench series ({explain(error)})") from None
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path}: not a dogbench series ({type(error).__name__}: {error})") from None
