"""The ``evaluator`` node: scores the roles' topics as they come, whatever publishes them."""

import json
import math

from water_delivery.msg import EpisodeResult
from water_delivery.srv import StopEpisode

from dogbench.bags.tape import Tape
from dogbench.ros import qos
from dogbench.ros.follower import Follower
from dogbench.ros.node import run_node, to_stamp
from dogbench.scoring.score import score
from dogbench.scoring.verdict import judge

# Judging reads the whole episode so far, so a long one is judged less often. The result does not depend on when.
_JUDGING_SHARE = 0.02


class Evaluator(Follower[Tape]):
    def __init__(self) -> None:
        super().__init__("evaluator", "episode/progress", Tape, ignoring=("commands",))
        self._result = self.create_publisher(EpisodeResult, "episode/result", qos.LATCHED)
        self._stop = self.create_client(StopEpisode, "episode/stop")
        self._judge_at_ns: float = 0

    def on_progress(self, up_to_ns: int) -> None:
        assert self.tape.start
        if up_to_ns < self._judge_at_ns:
            return
        self._judge_at_ns = up_to_ns + _JUDGING_SHARE * (up_to_ns - self.tape.start.t_ns)
        found = judge(self.tape.episode(), until_ns=up_to_ns).findings
        carrying = any(fate.grasped_ns is not None and fate.confirmed_ns is None for fate in found.fates)
        self.stage = "delivered" if found.confirmed_ns is not None else "carrying" if carrying else "fetching"
        if found.decided_ns is not None and self._stop.service_is_ready():
            self._stop.call_async(StopEpisode.Request(cause="judged", start=to_stamp(self.tape.start.t_ns)))

    def on_episode(self) -> None:
        assert self.tape.start
        result = score(self.tape.episode())
        message = EpisodeResult(seed=result.seed or 0, outcome=result.outcome, reason=result.reason)
        message.header.stamp = to_stamp(self.tape.start.t_ns)
        message.score, message.json = math.nan if result.score is None else result.score, json.dumps(result.to_json())
        self._result.publish(message)
        self._judge_at_ns = 0


if __name__ == "__main__":
    run_node(Evaluator)
