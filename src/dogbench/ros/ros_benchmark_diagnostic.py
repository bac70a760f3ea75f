"""The ``ros_benchmark_diagnostic`` node: starts and records episodes, and checks each bag against the live result."""

import json
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from water_delivery.msg import EpisodeResult
from water_delivery.srv import RuleTrial, StartEpisode

from dogbench.bags.reading import read_episode
from dogbench.bags.tape import Tally
from dogbench.bags.writer import BagWriter, McapWriter
from dogbench.episode.result import Result
from dogbench.errors import HarnessError, InputError
from dogbench.ros import qos, rulings
from dogbench.ros.follower import Follower
from dogbench.ros.graph import CONDUCTOR
from dogbench.ros.health import TopicHealth
from dogbench.ros.node import from_stamp, run_node
from dogbench.ros.series_folder import hold
from dogbench.ros.tap import Wicket
from dogbench.runs import folder
from dogbench.runs.corrections import correct
from dogbench.runs.plan import Plan
from dogbench.runs.series import Series, Trial
from dogbench.runs.terminal import figure
from dogbench.scoring.score import score

_RETRY_S = 2.0


def writer_class() -> type[BagWriter]:
    if find_spec("rosbag2_py"):
        from dogbench.ros import rosbag2_writer

        if rosbag2_writer.is_usable():
            return rosbag2_writer.Rosbag2Writer
    return McapWriter


class _InOrder:
    """A simulated run's episodes, handed out as a series does its trials."""

    def __init__(self, out: Path, seeds: range) -> None:
        self.folder, self.journal, self._seeds = out, folder.Journal(out), seeds

    def next(self) -> Trial | None:
        done, total = len(self.journal.entries), len(self._seeds)
        bag = self.folder / folder.bag_name(done)
        return Trial(done + 1, total, self._seeds[done], "", 1, bag) if done < total else None

    def record(self, trial: Trial, result: Result) -> None:
        self.journal.add(trial.bag.name, result)


class Diagnostic(Follower[Tally]):
    def __init__(self) -> None:
        super().__init__(CONDUCTOR, "episode/recorded", Tally)
        episodes = self.parameter("episodes", 1, "How many episodes to run.")
        seeds = Plan(episodes=episodes, seed=self.parameter("seed", 0, "The first episode's seed.")).seeds
        self._patience_s = self.parameter("patience_s", 180.0, "How long to wait for the other nodes between episodes.")
        out = self.parameter("out", "", "The run folder; a new one under bags/ if empty.")
        claimed = self.parameter("out_is_claimed", False, "The launch file has made the folder for this run.")
        self._schedule: Series | _InOrder
        if self.get_parameter("relayed").value:
            self._schedule, self._held = Series.load(Path(out)), hold(Path(out))
            self.every(0.1, Wicket(self, RuleTrial, "episode/correct", self._on_correction).serve)
        else:
            self._schedule = _InOrder(Path(out) if claimed else folder.claim(Path(out) if out else None), seeds)
        self._next = self._asked = self._schedule.next()

        self._writer: BagWriter | None = None
        self._writer_class = writer_class()
        self._from_bag: tuple[int, Result] | None = None
        self._live: tuple[int, Result] | None = None
        self._waiting: tuple[float, str] = (monotonic(), "the service episode/start")
        self._request: Any = None
        self._asked_s = 0.0
        self._health = {role: TopicHealth() for role in self.topics if role != "events"}

        self._start = self.create_client(StartEpisode, "episode/start")
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.STATUS)
        self.create_subscription(EpisodeResult, "episode/result", self._on_live, qos.LATCHED)
        self.every(0.05, self._conduct)
        self.every(1.0, self._report_health)
        self.get_logger().info(f"recording to {self._schedule.folder} with {self._writer_class.__name__}")

    @property
    def _trial(self) -> Trial:
        assert self._asked
        return self._asked

    def _conduct(self) -> None:
        if self.tape.start:
            return
        since_s, what = self._waiting
        if monotonic() - since_s > self._patience_s:
            raise HarnessError(f"waited {self._patience_s:g} s for {what}")
        if self._from_bag or not (self._next and self.is_ready() and self._start.service_is_ready()):
            return
        if self._request and self._request.done() and not self._request.result().success:
            self._waiting, self._request = (since_s, self._request.result().message), None
            if monotonic() - since_s > _RETRY_S:
                self.get_logger().info(f"waiting for {self._waiting[1]}", throttle_duration_sec=10)
        # Asked again if the answer was lost; the source refuses a second start while an episode runs.
        if not self._request or (not self._request.done() and monotonic() - self._asked_s > _RETRY_S):
            trial = self._asked = self._next
            label = f"trial {trial.number} of {trial.total}" + f", attempt {trial.attempt}" * (trial.attempt > 1)
            self._request = self._start.call_async(
                StartEpisode.Request(seed=trial.seed, agent=trial.agent, label=label)
            )
            self._asked_s = monotonic()

    def on_message(self, role: str, t_ns: int, data: bytes) -> None:
        if role in self._health:
            self._health[role].saw(t_ns)
        if not self._writer:
            names = {role: self.resolve_topic_name(topic) for role, topic in self.topics.items()}
            self._writer = self._writer_class(self._trial.bag, names)
            for health in self._health.values():
                health.begin()
        self._writer.write(role, t_ns, data)

    def on_episode(self) -> None:
        assert self.tape.start
        for role, count in self.tape.missing(list(self._health)).items():
            self._health[role].lost += count
        self._close_bag()
        self._from_bag = (self.tape.start.t_ns, score(read_episode(self._trial.bag)))
        self._waiting, self._request = (monotonic(), "the evaluator's result"), None
        self._compare()

    def _on_live(self, message: Any) -> None:
        self._live = (from_stamp(message.header.stamp), Result.from_json(json.loads(message.json)))
        self._compare()

    def _compare(self) -> None:
        if not (self._from_bag and self._live and self._from_bag[0] == self._live[0]):
            return
        result, live, trial = self._from_bag[1], self._live[1], self._trial
        self._from_bag, self._waiting = None, (monotonic(), "the service episode/start")
        if result != live:
            differs = f"the bag scores {result.score} ({result.outcome}), the evaluator {live.score} ({live.outcome})"
            differs += "".join(f"; for the evaluator, {note}" for note in live.notes if note not in result.notes)
            self._schedule.record(trial, replace(result, notes=(*result.notes, differs)))
            raise HarnessError(f"{trial.bag}: {differs}")
        self._schedule.record(trial, result)
        self.get_logger().info(
            f"seed {result.seed}: {result.outcome}, score {result.score}, the same live and from the bag"
        )
        self._next = self._schedule.next()
        self.finished = self._next is None

    def _on_correction(self, request: Any) -> str:
        assert isinstance(self._schedule, Series)
        if self.tape.start or self._from_bag or not (last := self._schedule.last()):
            raise InputError("the last trial can be corrected once it is saved, and until the next starts")
        ruling = rulings.from_request(request)
        result = correct(last.bag, ruling, request.reason, unvoid=not ruling.void)
        self._next = self._schedule.next()
        return f"trial {last.number} is now {result.outcome}, score {figure(result.score)}: {result.reason}"

    def _report_health(self) -> None:
        now, running = self.get_clock().now(), bool(self.tape.start and not self.tape.stop)
        statuses = [
            health.report(f"dogbench: {self.resolve_topic_name(self.topics[role])}", now.nanoseconds, running)
            for role, health in self._health.items()
        ]
        message = DiagnosticArray(status=statuses)
        message.header.stamp = now.to_msg()
        self._diagnostics.publish(message)
        if self._writer:
            self._writer.flush()

    def _close_bag(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    def close(self) -> None:
        self._close_bag()
        if isinstance(self._schedule, _InOrder):
            self._schedule.journal.save()


if __name__ == "__main__":
    run_node(Diagnostic)
