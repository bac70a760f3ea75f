"""A rig's cameras and lidars, passed on under our names and on this host's clock while anyone listens."""

from typing import Any

from dogbench.bags.packer import restamped, stamp_of
from dogbench.rig.clock import ClockMap, host_ns
from dogbench.rig.intake import absolute
from dogbench.rig.senses import Senses
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, class_of
from dogbench.ros.tap import Tap
from dogbench.task.profile import NONE, VIEWS, Profile


class Cameras:
    def __init__(self, node: BenchNode, profile: Profile, senses: Senses) -> None:
        self._node, self._senses = node, senses
        self._sensors: dict[str, str] = {}
        self._routes: dict[str, Any] = {}
        self._open: dict[str, tuple[Tap, ClockMap]] = {}
        for sensor, theirs in profile.sensors.items():
            if sensor in VIEWS and theirs != NONE and absolute(theirs) != node.resolve_topic_name(VIEWS[sensor][0]):
                ours, type_name = VIEWS[sensor]
                self._sensors[absolute(theirs)] = sensor
                self._routes[absolute(theirs)] = node.create_publisher(class_of(type_name), ours, qos.VIEW)

    def follow_demand(self) -> None:
        for theirs, publisher in self._routes.items():
            if publisher.get_subscription_count() and theirs not in self._open:
                tap = Tap(self._node, publisher.msg_type, theirs, qos.NEWEST, raw=True)
                self._open[theirs] = (tap, ClockMap())
            elif theirs in self._open and not publisher.get_subscription_count():
                self._open.pop(theirs)[0].close()

    def relay(self) -> None:
        for theirs, (tap, clock) in self._open.items():
            for data in tap.drain():
                if t_ns := clock.map([stamp_of(data)], host_ns())[0]:
                    self._routes[theirs].publish(restamped(data, t_ns))
                    self._senses.heard[self._sensors[theirs]] = (theirs, clock)
