"""Commanding a real dog's walking controller."""

from collections.abc import Iterator, Sequence
from time import monotonic, monotonic_ns
from typing import Any, Protocol

from geometry_msgs.msg import Twist, TwistStamped
from std_srvs.srv import Trigger

from dogbench.episode.action import STILL
from dogbench.errors import HarnessError, InputError
from dogbench.rig import sport
from dogbench.rig.intake import absolute
from dogbench.rig.sport import Call
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, class_of
from dogbench.ros.tap import Tap
from dogbench.task.controls import LegControl

_ANSWER_S, _STANDING_UP_S, _RISING_S, _SERVICE_S = 1.0, 5.0, 1.5, 15.0
_RETRY_S, _MOST_REFUSALS = 0.2, 5
_ZEROS_S = 0.3


class Legs(Protocol):
    """``trouble`` says what has gone wrong with the last halt."""

    is_halting: bool
    trouble: str

    @property
    def is_heard(self) -> bool: ...

    def standing_up(self, is_balancing: bool) -> Iterator[None]:
        """To be stepped until the dog will take a twist. Raises ``HarnessError``."""

    def walk(self, twist: Sequence[float]) -> None: ...

    def halt(self) -> None: ...

    def tick(self) -> None:
        """Sees a halt through."""


def _pause(duration_s: float) -> Iterator[None]:
    until_s = monotonic() + duration_s
    while monotonic() < until_s:
        yield


class SportLegs:
    def __init__(self, node: BenchNode, control: LegControl) -> None:
        try:
            request, response = (class_of(f"unitree_api/msg/{name}") for name in ("Request", "Response"))
        except ImportError:
            raise InputError("unitree_api cannot be imported; build unitree_ros2's messages and source them") from None
        topic = absolute(control.command)
        self._request, self._requests = request(), node.create_publisher(request, topic, qos.TO_ROBOT)
        self._responses = Tap(node, response, sport.response_topic(topic), qos.FROM_ROBOT)
        self._stops: set[int] = set()
        self._halted_s = self._retried_s = 0.0
        self._refusals, self.is_halting, self.trouble = 0, False, ""

    @property
    def is_heard(self) -> bool:
        return bool(self._requests.get_subscription_count())

    def _send(self, call: Call, parameter: str = "{}") -> int:
        header, self._request.parameter = self._request.header, parameter
        header.identity.id, header.identity.api_id = monotonic_ns(), int(call)
        header.policy.noreply = call == Call.Move
        self._requests.publish(self._request)
        return int(header.identity.id)

    def _codes(self, ids: set[int]) -> list[int]:
        return [reply.header.status.code for reply in self._responses.drain() if reply.header.identity.id in ids]

    def calling(self, call: Call, patience_s: float = _ANSWER_S) -> Iterator[None]:
        self._responses.drain()
        asked = {self._send(call)}
        for _ in _pause(patience_s):
            yield
            for code in self._codes(asked):
                if code:
                    raise HarnessError(sport.failure(call, code))
                return
        raise HarnessError(sport.timed_out(call, patience_s))

    def standing_up(self, is_balancing: bool) -> Iterator[None]:
        if not is_balancing:
            yield from self.calling(Call.StandUp, _STANDING_UP_S)
            yield from _pause(_RISING_S)
        yield from self.calling(Call.BalanceStand)  # until then, Move is ignored

    def walk(self, twist: Sequence[float]) -> None:
        self._send(Call.Move, sport.move_parameter(twist))

    def halt(self) -> None:
        self._stops, self._refusals, self._halted_s, self.is_halting, self.trouble = set(), 0, monotonic(), True, ""
        self._ask_to_stop()

    def _ask_to_stop(self) -> None:
        self.walk(STILL)
        self._stops = {*sorted(self._stops)[-_MOST_REFUSALS:], self._send(Call.StopMove)}
        self._retried_s = monotonic()

    def tick(self) -> None:
        """A Move may never expire, so the stop is repeated for as long as the robot does not answer."""
        if not self.is_halting:
            return
        for code in self._codes(self._stops):
            self._refusals += 1
            self.trouble = sport.failure(Call.StopMove, code) if code else ""
            self.is_halting = bool(code) and self._refusals < _MOST_REFUSALS
        if self.is_halting and monotonic() - self._retried_s > _RETRY_S:
            if not self._refusals and monotonic() - self._halted_s > _ANSWER_S:
                self.trouble = sport.timed_out(Call.StopMove, _ANSWER_S)
            self._ask_to_stop()


class TwistLegs:
    def __init__(self, node: BenchNode, control: LegControl) -> None:
        self._message, self._clock = Twist() if control.kind == "twist" else TwistStamped(), node.get_clock()
        self._twists = node.create_publisher(type(self._message), absolute(control.command), qos.TO_ROBOT)
        self._stand, self._stop = (
            name and node.create_client(Trigger, absolute(name)) for name in (control.stand, control.stop)
        )
        self._halted_s, self.is_halting, self.trouble = 0.0, False, ""

    @property
    def is_heard(self) -> bool:
        services = (client.service_is_ready() for client in (self._stand, self._stop) if client)
        return bool(self._twists.get_subscription_count()) and all(services)

    def standing_up(self, is_balancing: bool) -> Iterator[None]:
        if not self._stand:
            return
        answer = self._stand.call_async(Trigger.Request())
        for _ in _pause(_SERVICE_S):
            if answer.done() and not answer.result().success:
                raise HarnessError(f"the service {self._stand.srv_name} refused: {answer.result().message}")
            if answer.done():
                return
            yield
        raise HarnessError(f"the service {self._stand.srv_name} had no answer in {_SERVICE_S:g} s")

    def walk(self, twist: Sequence[float]) -> None:
        message: Any = self._message
        if isinstance(message, TwistStamped):
            message.header.stamp, message = self._clock.now().to_msg(), message.twist
        message.linear.x, message.linear.y, message.angular.z = map(float, twist)
        self._twists.publish(self._message)

    def halt(self) -> None:
        self._halted_s, self.is_halting = monotonic(), True
        self.walk(STILL)
        if self._stop:
            self._stop.call_async(Trigger.Request())

    def tick(self) -> None:
        """Nothing acknowledges a twist, some drivers listen best-effort and some never time out, so zeros repeat."""
        if self.is_halting:
            self._halted_s = self._halted_s if self._twists.get_subscription_count() else monotonic()
            self.walk(STILL)
            self.is_halting = monotonic() - self._halted_s < _ZEROS_S


def legs_of(node: BenchNode, control: LegControl) -> Legs:
    return SportLegs(node, control) if control.kind == "unitree" else TwistLegs(node, control)
