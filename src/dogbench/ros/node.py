"""What all of our nodes share: described parameters, wall-clock timers, the roles' topics and a clean exit."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar

import rclpy
from builtin_interfaces.msg import Time
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from dogbench.bags.definitions import type_of
from dogbench.errors import DogbenchError, HarnessError
from dogbench.processes import die_with_parent
from dogbench.ros.graph import SUPERVISED
from dogbench.task.profile import load_profile
from dogbench.task.scene import MAX_BOTTLES

T = TypeVar("T", str, int, float, bool)


def class_of(type_name: str) -> Any:
    package, _, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def message_class(role: str) -> Any:
    return class_of(type_of(role))


def to_stamp(t_ns: int) -> Any:
    return Time(sec=t_ns // 10**9, nanosec=t_ns % 10**9)


def from_stamp(stamp: Any) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


class BenchNode(Node):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.finished = False
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)

    def parameter(self, name: str, default: T, description: str) -> T:
        value: T = self.declare_parameter(
            name, default, ParameterDescriptor(description=description, read_only=True)
        ).value
        return value

    def bindings(self) -> dict[str, str]:
        """Role to topic. Every subscription slows every callback, so only as many bottles as asked for are bound."""
        profile = load_profile(self.parameter("profile", "sim", "The profile that binds roles to topics."))
        if self.parameter("relayed", False, "The profile is a real rig's: take the topics that its driver publishes."):
            profile = profile.relayed()
        return profile.bindings(min(MAX_BOTTLES, self.parameter("bottles", 1, "How many bottles the scene has.")))

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """By the steady clock, which runs on while simulated time stands still."""
        self.create_timer(period_s, callback, clock=self._steady)

    def spin(self, executor: Any) -> None:
        """A little of the node's work."""
        executor.spin_once()

    def hears(self, topics: list[str]) -> bool:
        return all(self.count_publishers(self.resolve_topic_name(topic)) for topic in topics)

    def close(self) -> None:
        pass


def run_node(make: Callable[[], BenchNode], guards_a_robot: bool = False) -> None:
    """Spin until the node has finished or a signal comes. A signal takes effect between callbacks, never in one."""
    signals: list[int] = []
    # The keys for suspending and quitting would otherwise leave a dog walking with nobody to stop it.
    also = (signal.SIGTSTP, signal.SIGQUIT) if guards_a_robot else ()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, *also):
        signal.signal(number, lambda number, _: signals.append(number))
    if SUPERVISED in os.environ:  # `ros2 launch` leaves its nodes running when it is terminated
        die_with_parent(signal.SIGTERM)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, status = None, 0
    try:
        node = make()
        # A multi-threaded executor starves callbacks once /clock is subscribed.
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not (node.finished or signals):
            node.spin(executor)
    except DogbenchError as error:
        status = error.report()
    except OSError as error:
        status = HarnessError.of(error).report()
    finally:
        if node:
            with suppress(OSError):
                node.close()
            node.destroy_node()
        rclpy.try_shutdown()
    sys.exit(status)
