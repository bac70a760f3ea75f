"""A subscription that its owner empties when it likes. rclpy's executor would cost ten times as much a message."""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup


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
