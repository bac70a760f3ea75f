"""Subscriptions and services that their owner empties when it likes. rclpy's executor costs ten times as much."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup

from dogbench.errors import InputError


class _NeverRun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: Any) -> bool:
        return False


class Tap:
    def __init__(self, node: Any, kind: Any, topic: str, qos: Any, raw: bool = False) -> None:
        self._node, self._kind, self._raw, self._most = node, kind, raw, qos.depth
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_NeverRun(), raw=raw
        )

    def drain(self) -> list[Any]:
        """At most one queue's worth, so that a flood cannot keep the caller from its other work."""
        messages: list[Any] = []
        with self._subscription.handle:
            take = self._subscription.handle.take_message
            while len(messages) < self._most and (taken := take(self._kind, self._raw)):
                messages.append(taken[0])
        return messages

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


class Wicket:
    """A service that replies with ``success`` and a ``message``; an ``InputError`` is a refusal."""

    def __init__(self, node: Any, kind: Any, name: str, answer: Callable[[Any], str]) -> None:
        self._kind, self._answer = kind, answer
        self._service = node.create_service(kind, name, lambda *_: None, callback_group=_NeverRun())

    def serve(self) -> None:
        """One request, if there is any."""
        with self._service.handle:
            request, header = self._service.handle.service_take_request(self._kind.Request) or (None, None)
        if header is None:
            return
        try:
            response = self._kind.Response(success=True, message=self._answer(request))
        except InputError as error:
            response = self._kind.Response(success=False, message=str(error))
        self._service.send_response(response, header)
