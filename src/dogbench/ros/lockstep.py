"""Who must be ready for an episode, and who the simulator waits for so that load cannot change a result."""

from collections.abc import Callable
from functools import partial
from typing import Any

from water_delivery.msg import AgentStep, EpisodeProgress

from dogbench.ros import qos
from dogbench.ros.node import BenchNode, from_stamp
from dogbench.ros.tap import Tap

_FOLLOWERS = {"episode/progress": "the evaluator", "episode/recorded": "the recorder"}
_MAX_LEAD_NS = 1_200_000_000


class Lockstep:
    """With no ``on_news``, nobody is waited for while an episode runs, and news comes by ``poll``."""

    def __init__(self, node: BenchNode, has_agent: bool, on_news: Callable[[], None] | None = None) -> None:
        self.agent: Any = None
        self.agent_ns = 0
        self._has_agent, self._on_news = has_agent, on_news or (lambda: None)
        self._ready: set[str] = set()
        self._followed_ns = dict.fromkeys(_FOLLOWERS.values(), 0)
        self._taps: list[tuple[Tap, Callable[[Any], None]]] = []
        news = [(EpisodeProgress, topic, partial(self._on_progress, name)) for topic, name in _FOLLOWERS.items()]
        for kind, topic, take in [(AgentStep, "agent/step", partial(self._on_step)), *news]:
            if on_news:
                node.create_subscription(kind, topic, take, qos.COMMAND)
            else:
                self._taps.append((Tap(node, kind, topic, qos.COMMAND), take))

    def poll(self) -> None:
        for tap, take in self._taps:
            for message in tap.drain():
                take(message)

    def _on_step(self, message: Any) -> None:
        self.agent, self.agent_ns = message, from_stamp(message.header.stamp)
        self._on_news()

    def _on_progress(self, name: str, message: Any) -> None:
        t_ns = from_stamp(message.header.stamp)
        if t_ns:
            self._followed_ns[name] = t_ns
            self._on_news()
        else:
            self._ready.add(name)

    def not_ready(self) -> list[str]:
        """Those that a new episode must still wait for."""
        agent_ready = not self._has_agent or (self.agent and not self.agent_ns)
        return [name for name in self._followed_ns if name not in self._ready] + ["the agent"] * (not agent_ready)

    def restart(self, t_ns: int) -> None:
        """At the start and at the stop of an episode: all must speak again."""
        self.agent, self.agent_ns = None, 0
        self._ready.clear()
        self._followed_ns = dict.fromkeys(self._followed_ns, t_ns)

    def lagging(self, t_ns: int) -> str | None:
        return next((name for name, at_ns in self._followed_ns.items() if t_ns - at_ns > _MAX_LEAD_NS), None)
