"""A live rig's topics, subscribed to as they appear and in whichever type they have."""

from collections import Counter

from dogbench.bags.tape import Stamped
from dogbench.rig.clock import host_ns
from dogbench.rig.intake import Intake
from dogbench.ros import qos
from dogbench.ros.node import BenchNode, class_of
from dogbench.ros.tap import Tap

_SEARCH_NS = 200_000_000


class Feeds:
    """``faults`` says, by topic, why one is not being read."""

    def __init__(self, node: BenchNode, intake: Intake) -> None:
        self.faults = dict.fromkeys(intake.uses, "nobody publishes it")
        self.received = Counter[str]()
        self._node, self._intake = node, intake
        self._taps: dict[str, tuple[str, Tap]] = {}
        self._searched_ns = 0

    def _subscribe(self, topic: str) -> None:
        offered = {info.topic_type for info in self._node.get_publishers_info_by_topic(topic)}
        usable = [self._intake.types(use) for use in self._intake.uses[topic] if use.role != "stance"]
        fitting = sorted(offered.intersection(*usable))
        if offered and not fitting:
            self.faults[topic] = f"it is {' and '.join(sorted(offered))}, and must be {' or '.join(usable[0])}"
        for type_name in fitting[:1]:
            try:
                kind = class_of(type_name)
            except (ImportError, AttributeError):
                self.faults[topic] = f"{type_name} cannot be imported; source the workspace that has it"
            else:
                self._taps[topic] = (type_name, Tap(self._node, kind, topic, qos.FROM_ROBOT, raw=True))
                del self.faults[topic]

    def poll(self) -> list[Stamped]:
        if self.faults and host_ns() - self._searched_ns > _SEARCH_NS:
            self._searched_ns = host_ns()
            for topic in list(self.faults):
                self._subscribe(topic)
        out = []
        for topic, (type_name, tap) in self._taps.items():
            if messages := tap.drain():
                self.received[topic] += len(messages)
                out += self._intake.feed(topic, type_name, messages, host_ns())
        return out
