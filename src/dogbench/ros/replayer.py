"""The ``replayer`` node: has ``ros2 bag play`` play each episode of a bag to the evaluator, and checks its result."""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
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

_SETTLE_S, _RESULT_S, _PATIENCE_S = 1.0, 15.0, 60.0
_RETRIES = 2
_SECOND_NS = 10**9


def _pose(pose: Any) -> tuple[float, ...]:
    at, turn = pose.position, pose.orientation
    return (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w)


@dataclass
class _Take:
    """One playing of one episode."""

    player: "subprocess.Popen[bytes]"
    start_ns: int
    alive_s: float
    heard_s: float = 0.0
    resumed: bool = False
    result: Result | None = None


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
        self._take: _Take | None = None
        self._stop_ns = self._failures = 0
        self._resume = self.create_client(Resume, "rosbag2_player/resume")
        self.create_subscription(EpisodeProgress, "episode/progress", self._on_progress, qos.STATUS)
        self.create_subscription(EpisodeResult, "episode/result", self._on_result, qos.LATCHED)
        self.every(0.1, self._watch)
        setup = self._episodes[0].setup
        if self.parameter("scenery", False, "Publish the robot and the scene for RViz."):
            if not (setup.scene and setup.robot):
                raise InputError("use_rviz: this bag names no scene or robot to show; give scene:= and robot:=")
            scenery = Scenery(self, setup.robot)
            scenery.furnish(setup.scene)
            self._show(scenery, setup.bottles)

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

    def _play(self) -> None:
        """Paused, so that no message is sent before the evaluator listens."""
        start_ns = self._stop_ns + _SECOND_NS
        bag = Path(self._folder.name, str(start_ns))
        self._stop_ns = export(self._episodes[len(self._live)], bag, start_ns, MAX_BOTTLES)
        command = ["ros2", "bag", "play", str(bag), "--start-paused", "--disable-keyboard-controls", "--clock"]
        command += ["--rate", str(self._rate / 2**self._failures), "--wait-for-all-acked", "10000"]
        player = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True, preexec_fn=die_with_parent
        )
        self._take = _Take(player, start_ns, monotonic())

    def _on_progress(self, message: Any) -> None:
        take = self._take
        if not take or message.stage != "ready" or take.resumed or not self._resume.service_is_ready():
            return
        # The evaluator has found the player. Nothing says when the player has found the evaluator, so allow for it.
        take.heard_s = take.heard_s or monotonic()
        if monotonic() - take.heard_s > _SETTLE_S * 2**self._failures:
            self._resume.call_async(Resume.Request()).add_done_callback(lambda _: setattr(take, "resumed", True))

    def _on_result(self, message: Any) -> None:
        if self._take and from_stamp(message.header.stamp) == self._take.start_ns:
            self._take.result = Result.from_json(json.loads(message.json))

    def _watch(self) -> None:
        take = self._take
        if take is None:
            self._finish() if len(self._live) == len(self._episodes) else self._play()
        elif status := take.player.poll():
            raise HarnessError(f"`ros2 bag play` failed (exit status {status})")
        elif status is None:
            if take.resumed:
                take.alive_s = monotonic()
            elif monotonic() - take.alive_s > _PATIENCE_S:
                raise HarnessError(f"the evaluator and `ros2 bag play` have not found each other in {_PATIENCE_S:g} s")
        elif take.result or monotonic() - take.alive_s > _RESULT_S:
            self._conclude(take.result)

    def _conclude(self, live: Result | None) -> None:
        """The player keeps only ten messages a topic, so a busy machine can lose some; then it plays again, slower."""
        self._take, lost = None, live is None or live.notes != self._offline[len(self._live)].result.notes
        if live and not (lost and self._failures < _RETRIES):
            self._live.append(live)
        elif self._failures < _RETRIES:
            self._failures += 1
            self.get_logger().warning("messages were lost on the way; playing this episode again at half the rate")
        else:
            raise HarnessError("the evaluator gave no result")

    def _finish(self) -> None:
        display.show(
            [replace(e, result=live) for e, live in zip(self._offline, self._live, strict=True)], as_json=False
        )
        if self._live != [entry.result for entry in self._offline]:
            raise HarnessError("the evaluator's result differs from that of `dogbench score`")
        print("The evaluator's results equal those of `dogbench score`.", flush=True)
        self.finished = True

    def close(self) -> None:
        if self._take:
            self._take.player.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._take.player.wait(3)
            self._take.player.kill()
        self._folder.cleanup()


if __name__ == "__main__":
    run_node(Replayer)
