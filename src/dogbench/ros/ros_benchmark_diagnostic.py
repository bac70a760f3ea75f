"""The ``ros_benchmark_diagnostic`` node: starts and records episodes, and checks each bag against the live result."""

import json
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from water_delivery.msg import EpisodeResult
from water_delivery.srv import StartEpisode

from dogbench.bags.reading import read_episode
from dogbench.bags.writer import BagWriter, McapWriter
from dogbench.episode.result import Result
from dogbench.errors import HarnessError
from dogbench.ros import qos
from dogbench.ros.follower import Follower
from dogbench.ros.graph import CONDUCTOR
from dogbench.ros.health import TopicHealth
from dogbench.ros.node import from_stamp, run_node
from dogbench.runs import folder
from dogbench.runs.plan import Plan
from dogbench.scoring.score import score

_RETRY_S = 2.0


def writer_class() -> type[BagWriter]:
    if find_spec("rosbag2_py"):
        from dogbench.ros import rosbag2_writer

        if rosbag2_writer.is_usable():
            return rosbag2_writer.Rosbag2Writer
    return McapWriter


class Diagnostic(Follower):
    def __init__(self) -> None:
        super().__init__(CONDUCTOR, "episode/recorded")
        episodes = self.parameter("episodes", 1, "How many episodes to run.")
        self._seeds = Plan(episodes=episodes, seed=self.parameter("seed", 0, "The first episode's seed.")).seeds
        self._patience_s = self.parameter("patience_s", 180.0, "How long to wait for the other nodes between episodes.")
        out = self.parameter("out", "", "The run folder; a new one under bags/ if empty.")
        claimed = self.parameter("out_is_claimed", False, "The launch file has made the folder for this run.")
        self._journal = folder.Journal(Path(out) if claimed else folder.claim(Path(out) if out else None))

        self._writer: BagWriter | None = None
        self._writer_class = writer_class()
        self._early: list[tuple[str, int, bytes]] = []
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
        self.get_logger().info(f"recording to {self._journal.folder} with {self._writer_class.__name__}")

    @property
    def _bag(self) -> Path:
        return self._journal.folder / folder.bag_name(len(self._journal.entries))

    def _conduct(self) -> None:
        if self.tape.start:
            return
        since_s, what = self._waiting
        if monotonic() - since_s > self._patience_s:
            raise HarnessError(f"waited {self._patience_s:g} s for {what}")
        if self._from_bag or not (self.is_ready() and self._start.service_is_ready()):
            return
        if self._request and self._request.done() and not self._request.result().success:
            self._waiting, self._request = (since_s, self._request.result().message), None
            if monotonic() - since_s > _RETRY_S:
                self.get_logger().info(f"waiting for {self._waiting[1]}", throttle_duration_sec=10)
        # Asked again if the answer was lost; the source refuses a second start while an episode runs.
        if not self._request or (not self._request.done() and monotonic() - self._asked_s > _RETRY_S):
            self._request = self._start.call_async(StartEpisode.Request(seed=self._seeds[len(self._journal.entries)]))
            self._asked_s = monotonic()

    def on_message(self, role: str, t_ns: int, data: bytes) -> None:
        if role in self._health:
            self._health[role].saw(t_ns)
        if self._writer:
            self._writer.write(role, t_ns, data)
        elif start := self.tape.start:
            names = {role: self.resolve_topic_name(topic) for role, topic in self.topics.items()}
            self._writer = self._writer_class(self._bag, names)
            for message in [(role, t_ns, data), *(early for early in self._early if early[1] >= start.t_ns)]:
                self._writer.write(*message)
            self._early.clear()
        else:
            self._early.append((role, t_ns, data))

    def on_episode(self) -> None:
        assert self.tape.start
        for role, count in self.tape.missing(list(self._health)).items():
            self._health[role].lost += count
        self._close_bag()
        self._from_bag = (self.tape.start.t_ns, score(read_episode(self._bag)))
        self._waiting, self._request = (monotonic(), "the evaluator's result"), None
        self._compare()

    def _on_live(self, message: Any) -> None:
        self._live = (from_stamp(message.header.stamp), Result.from_json(json.loads(message.json)))
        self._compare()

    def _compare(self) -> None:
        if not (self._from_bag and self._live and self._from_bag[0] == self._live[0]):
            return
        result, live, bag = self._from_bag[1], self._live[1], self._bag
        self._from_bag, self._waiting = None, (monotonic(), "the service episode/start")
        if result != live:
            differs = f"the bag scores {result.score} ({result.outcome}), the evaluator {live.score} ({live.outcome})"
            self._journal.add(bag.name, replace(result, notes=(*result.notes, differs)))
            raise HarnessError(f"{bag}: {differs}")
        self._journal.add(bag.name, result)
        self.get_logger().info(
            f"seed {result.seed}: {result.outcome}, score {result.score}, the same live and from the bag"
        )
        self.finished = len(self._journal.entries) == len(self._seeds)

    def _report_health(self) -> None:
        now, running = self.get_clock().now(), self.tape.start is not None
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
        self._journal.save()


if __name__ == "__main__":
    run_node(Diagnostic)
