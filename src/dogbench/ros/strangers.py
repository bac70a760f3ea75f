"""Who else on the network might command a real robot."""

from dogbench.ros.commands import TOPICS
from dogbench.ros.node import BenchNode

_PLAYERS = ("rosbag2_player", "sim_bridge", "replayer")


def players(node: BenchNode) -> list[str]:
    """Signs of a simulation or a replay in this domain."""
    found = [f"the node {name}" for name in node.get_node_names() if name.startswith(_PLAYERS)]
    found += ["something that publishes /clock"] * bool(node.count_publishers("/clock"))
    return [f"a simulation or a replay is in this ROS domain: {sign}" for sign in found[:1]]


class Commanders:
    """The publishers of the agent's topics. DDS delivers nothing from one that is not yet counted here."""

    def __init__(self, node: BenchNode, has_agent: bool) -> None:
        self._node, self._has_agent = node, has_agent
        self._allowed = dict.fromkeys(map(node.resolve_topic_name, TOPICS), 0)

    def surplus(self) -> list[str]:
        crowded = (topic for topic in self._allowed if self._has_agent and self._node.count_publishers(topic) > 1)
        return [f"another node besides the agent publishes {topic}" for topic in crowded]

    def admit(self) -> None:
        self._allowed = {topic: self._node.count_publishers(topic) for topic in self._allowed}

    def newcomer(self) -> str:
        """In every control period, so it goes round the node's own count, which checks the name each time."""
        for topic, allowed in self._allowed.items():
            if (count := self._node.handle.get_count_publishers(topic)) > allowed:
                return f"a new publisher appeared on {topic}; start your nodes before arming"
            self._allowed[topic] = count
        return ""
