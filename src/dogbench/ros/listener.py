"""A short-lived node that samples a rig's own topics, for the commands that an operator runs before a trial."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import sleep

import rclpy
from rclpy.signals import SignalHandlerOptions

from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.rig.clock import host_ns
from dogbench.rig.sampler import Sampler
from dogbench.ros.feeds import Feeds
from dogbench.ros.middleware import accept_any_length
from dogbench.ros.node import BenchNode

_POLL_S = 0.01
_DISCOVERY_S = 5.0


class Listener(BenchNode):
    def __init__(self, name: str, setup: Setup) -> None:
        super().__init__(name)
        self.sampler = Sampler(setup)
        self.feeds = Feeds(self, self.sampler)

    def _poll(self, seconds: float, is_done: Callable[[], bool]) -> None:
        until_ns = host_ns() + seconds * 1e9
        while True:
            asked_ns = host_ns()
            self.feeds.poll()
            self.sampler.polled(asked_ns)
            if is_done() or asked_ns >= until_ns:
                return
            sleep(_POLL_S)

    def discover(self, is_done: Callable[[], bool]) -> None:
        """What has not shown itself after some seconds is taken to be absent."""
        self._poll(_DISCOVERY_S, is_done)

    def sample(self, seconds: float) -> Sampler:
        self.feeds.poll()  # what has queued up is of an earlier time
        self.sampler.begin(host_ns())
        self._poll(seconds, lambda: False)
        return self.sampler


@contextmanager
def listening(name: str, setup: Setup) -> Iterator[Listener]:
    """In this terminal's ROS domain. Nothing is spun, and signals stay the caller's."""
    accept_any_length()
    try:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        node = Listener(name, setup)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start; check ROS_DOMAIN_ID and the DDS settings: {error}") from None
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
