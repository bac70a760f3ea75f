"""The ``watchdog`` node: stops an armed robot if the driver dies or freezes, or the operator's heartbeat is lost."""

import os
from contextlib import suppress

from std_msgs.msg import Empty

from dogbench.rig.clock import host_ns
from dogbench.rig.link import Link
from dogbench.ros import qos
from dogbench.ros.limbs import Limbs
from dogbench.ros.middleware import accept_any_length
from dogbench.ros.node import BenchNode, run_node
from dogbench.ros.tap import Tap
from dogbench.task.profile import load_profile

_PERIOD_S = 0.02


class Watchdog(BenchNode):
    def __init__(self) -> None:
        super().__init__("watchdog")
        profile = load_profile(self.parameter("profile", "go2_piper", "The rig's profile, as for the driver."))
        self._limbs, self._timeout_s = Limbs(self, profile), profile.safety.heartbeat_timeout_s
        self._link = Link(str(self.context.get_domain_id()), is_driver=False)
        self._heartbeats, self._operator_ns = Tap(self, Empty, "operator/heartbeat", qos.NEWEST, raw=True), 0
        self._tripped: tuple[int, str] = (0, "")
        self.every(_PERIOD_S, self._watch)

    def _trip(self, reason: str) -> None:
        """The driver numbers its armings, so that each is ended once, and for good."""
        arming = self._link.latest.get("arming", 0)
        if arming and arming != self._tripped[0]:
            self._limbs.halt(self._link.latest["hold"])
            self._tripped = (arming, reason)
            self._limbs.remarks.say(f"stopped the robot: {reason}")

    def _watch(self) -> None:
        now_ns = host_ns()
        self._link.listen(now_ns)
        if self._heartbeats.drain():
            self._operator_ns = now_ns
        has_operator = now_ns - self._operator_ns < self._timeout_s * 1e9
        if reason := self._link.silence("driver", now_ns) or (
            "" if has_operator else "the operator's heartbeat was lost"
        ):
            self._trip(reason)
        self._limbs.tick()
        self.finished = bool(self._link.latest) and not (self._link.is_open or self._limbs.is_halting)
        ready = not (self._limbs.is_halting or self._limbs.unheard())
        self._link.say(has_operator=has_operator, ready=ready, tripped=self._tripped)

    def close(self) -> None:
        self._link.listen(host_ns())
        self._trip("the watchdog was shut down")
        self._link.say(has_operator=False, ready=False, tripped=self._tripped)
        self._limbs.finish_halting()


if __name__ == "__main__":
    accept_any_length()
    with suppress(PermissionError):  # it leads a session already
        os.setsid()  # so that no signal to the launch's terminal or group takes driver and watchdog together
    run_node(Watchdog, guards_a_robot=True)
