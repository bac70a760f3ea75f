"""The operator's side of a real rig: the heartbeat, the driver's status, and its services."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from water_delivery.msg import DriverStatus
from water_delivery.srv import ArmDriver, MarkEvent, RuleTrial

from dogbench.episode.ruling import Ruling
from dogbench.ros import qos, rulings
from dogbench.ros.tap import Tap

_BEAT_S, _LOST_S, _ANSWER_S = 0.05, 1.0, 5.0
_SERVICES = {
    "driver/arm": ArmDriver,
    "driver/stop": Trigger,
    "driver/stow": Trigger,
    "episode/go": Trigger,
    "episode/mark": MarkEvent,
    "episode/close": RuleTrial,
    "episode/correct": RuleTrial,
}


class Desk:
    """``on_reply`` gets each service's name, whether it agreed, and its words. The node must be spun for those."""

    def __init__(self, node: Any, on_reply: Callable[[str, bool, str], None]) -> None:
        self.status: Any = None
        self._on_reply = on_reply
        self._statuses = Tap(node, DriverStatus, "driver/status", qos.NEWEST)
        self._heartbeats = node.create_publisher(Empty, "operator/heartbeat", qos.NEWEST)
        self._clients = {name: node.create_client(kind, name) for name, kind in _SERVICES.items()}
        self._asked: list[tuple[str, Any, float]] = []
        self._beat_s = self._heard_s = 0.0

    @property
    def is_waiting(self) -> bool:
        return bool(self._asked)

    def attend(self) -> None:
        """To be called by the loop that reads the stop key. It beats only while it could also stop the robot."""
        now_s = monotonic()
        for self.status in self._statuses.drain():  # noqa: B020
            self._heard_s = now_s
        if now_s - self._heard_s > _LOST_S:
            self.status = None
        if self.status and self._clients["driver/stop"].service_is_ready() and now_s - self._beat_s >= _BEAT_S:
            self._beat_s = now_s
            self._heartbeats.publish(Empty())
        for asked in list(self._asked):
            name, answer, asked_s = asked
            if answer.done() or now_s - asked_s > _ANSWER_S:
                self._asked.remove(asked)
                reply = answer.result() if answer.done() else Trigger.Response(message=f"{name} did not answer")
                self._on_reply(name, reply.success, reply.message)

    def _call(self, name: str, request: Any = None) -> None:
        if self._clients[name].service_is_ready():
            self._asked.append((name, self._clients[name].call_async(request or Trigger.Request()), monotonic()))
        else:
            self._on_reply(name, False, f"the service {name} is not there")

    def arm(self, gripper_is_clear: bool = False) -> None:
        self._call("driver/arm", ArmDriver.Request(gripper_is_clear=gripper_is_clear))

    def stop(self) -> None:
        self._call("driver/stop")

    def stow(self) -> None:
        self._call("driver/stow")

    def go(self) -> None:
        self._call("episode/go")

    def mark(self, kind: str, bottle: int = 0) -> None:
        self._call("episode/mark", MarkEvent.Request(kind=kind, bottle=bottle))

    def close_trial(self, ruling: Ruling) -> None:
        self._call("episode/close", rulings.to_request(ruling))

    def correct_last(self, ruling: Ruling, reason: str) -> None:
        self._call("episode/correct", rulings.to_request(ruling, reason))
