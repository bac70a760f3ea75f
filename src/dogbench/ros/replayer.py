"""The ``replayer`` node: has ``ros2 bag play`` play each episode of a bag to the evaluator, and checks its result."""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rosbag2_interfaces.srv import Resume
from sensor_msgs.msg import JointState
from water_delivery.msg import EpisodeProgress, EpisodeResult

from dogbench.bags.export import export
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episodes
from dogbench.episode.result import Result
from dogbench.errors import HarnessError, InputError
from dogbench.processes import die_with_parent
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, from_stamp, run_node
from dogbench.ros.scenery import Scenery
from dogbench.runs import display
from dogbench.runs.rescore import Job, score_bag
from dogbench.task.profile import bottle_roles, load_profile
from dogbench.task.robot import JOINTS
from dogbench.task.scene import MAX_BOTTLES

_PATIENCE_S = 60.0
_SECOND_NS = 10**9


def _pose(pose: Any) -> tuple[float, ...]:
    at, turn = pose.position, pose.orientation
    return (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w)


class Replayer(BenchNode):
    def __init__(self) -> None:
        super().__init__("replayer")
        bag = Path(self.parameter("bag", "", "The bag's folder, or one of its files.")).expanduser()
        options = json.loads(self.parameter("options", "{}", "The options of `dogbench score`, as JSON."))
        self._rate = self.parameter("rate", 1.0, "How many times faster than real time to play.")
        overrides = Overrides.from_options(**options)
        self._offline = score_bag(overrides, Job(bag, bag.resolve().name))
        self._episodes = [found.episode for found in read_episodes(bag, overrides)]
        self._live: list[Result] = []

        self._folder = TemporaryDirectory()
        self._topics = load_profile().bindings(MAX_BOTTLES)
        self._player: subprocess.Popen[bytes] | None = None
        self._start_ns, self._stop_ns, self._since_s, self._resumed = 0, 0, monotonic(), False
        self._answered_ns = 0
        self._resume = self.create_client(Resume, "rosbag2_player/resume")
        self.create_subscription(EpisodeProgress, "episode/progress", self._on_progress, qos.STATUS)
        self.create_subscription(EpisodeResult, "episode/result", self._on_result, qos.LATCHED)
        self.every(0.1, self._watch)
        setup = self._episodes[0].setup
        if self.parameter("scenery", False, "Publish the robot and the scene for RViz."):
            if not (setup.scene and setup.robot):
                raise InputError("use_rviz: this bag names no scene or robot to show; give scene:= and robot:=")
            self._show(Scenery(self, setup.scene, setup.robot), setup.bottles)

    def _show(self, scenery: Scenery, bottles: int) -> None:
        angles, poses = dict.fromkeys(JOINTS, 0.0), dict.fromkeys(bottle_roles(bottles), (0.0,) * 6 + (1.0,))

        def on_base(message: Any) -> None:
            positions = [angles[name] for name in JOINTS]
            scenery.show(from_stamp(message.header.stamp), _pose(message.pose.pose), positions, list(poses.values()))

        def on_joints(message: Any) -> None:
            angles.update(zip(message.name, message.position, strict=False))

        self.create_subscription(Odometry, self._topics["base"], on_base, qos.STATUS)
        self.create_subscription(JointState, self._topics["joints"], on_joints, qos.STATUS)
        for role in poses:
            take = lambda message, role=role: poses.update({role: _pose(message.pose)})  # noqa: E731
            self.create_subscription(PoseStamped, self._topics[role], take, qos.STATUS)

    def _play_next(self) -> None:
        """Paused, so that no message is sent before the evaluator listens."""
        folder, number = Path(self._folder.name), len(self._live)
        self._start_ns = self._stop_ns + _SECOND_NS
        self._stop_ns = export(self._episodes[number], folder / str(number), self._start_ns, MAX_BOTTLES)
        command = ["ros2", "bag", "play", str(folder / str(number)), "--start-paused", "--disable-keyboard-controls"]
        command += ["--rate", str(self._rate), "--wait-for-all-acked", "10000", "--clock"]
        self._player = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True, preexec_fn=die_with_parent
        )
        self._since_s, self._resumed = monotonic(), False

    def _on_progress(self, message: Any) -> None:
        playing = self._player and self._start_ns > self._answered_ns
        if message.stage != "ready":
            self._resumed = True
        elif playing and not self._resumed and self._resume.service_is_ready() and self._is_heard():
            self._resume.call_async(Resume.Request())

    def _is_heard(self) -> bool:
        return self.hears([name for role, name in self._topics.items() if role != "commands"])

    def _on_result(self, message: Any) -> None:
        if from_stamp(message.header.stamp) == self._start_ns > self._answered_ns:
            self._live.append(Result.from_json(json.loads(message.json)))
            self._answered_ns = self._start_ns

    def _watch(self) -> None:
        status = self._player.poll() if self._player else 0
        if status:
            raise HarnessError(f"`ros2 bag play` failed (exit status {status})")
        if status is None:
            if self._resumed:
                self._since_s = monotonic()
        elif self._answered_ns == self._start_ns:
            self._finish() if len(self._live) == len(self._episodes) else self._play_next()
            return
        if monotonic() - self._since_s > _PATIENCE_S:
            raise HarnessError(f"the evaluator has not answered for {_PATIENCE_S:g} s")

    def _finish(self) -> None:
        display.show(
            [replace(e, result=live) for e, live in zip(self._offline, self._live, strict=True)], as_json=False
        )
        if self._live != [entry.result for entry in self._offline]:
            raise HarnessError("the evaluator's result differs from that of `dogbench score`; try a lower rate")
        print("The evaluator's results equal those of `dogbench score`.", flush=True)
        self.finished = True

    def close(self) -> None:
        if self._player:
            self._player.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._player.wait(3)
            self._player.kill()
        self._folder.cleanup()


if __name__ == "__main__":
    run_node(Replayer)
