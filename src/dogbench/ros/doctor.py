"""The listening of ``dogbench doctor``.

It neither publishes nor subscribes on any topic of the driver's or any command topic, where it would pass for a
stranger or for the robot. The one exception is the publisher for a Unitree's Version call.
"""

import os
from collections.abc import Iterator
from time import sleep
from typing import Any

from rclpy.qos import DurabilityPolicy, LivelinessPolicy
from rclpy.utilities import get_rmw_implementation_identifier
from std_srvs.srv import Trigger

from dogbench.episode.setup import Setup
from dogbench.errors import HarnessError, InputError
from dogbench.rig.checkup import network
from dogbench.rig.checkup.network import Endpoint, Network
from dogbench.rig.checkup.settings import Middleware
from dogbench.rig.sampler import Sampler
from dogbench.rig.sport import Call
from dogbench.ros import qos, strangers
from dogbench.ros.graph import SIM_DOMAINS
from dogbench.ros.legs import SportLegs
from dogbench.ros.listener import Listener, listening
from dogbench.ros.middleware import ANY_LENGTH, own_profiles_file
from dogbench.ros.node import class_of
from dogbench.ros.tap import Tap

_NO_NODE = ("_CREATED_BY_BARE_DDS_APP_", "_NODE_NAME_UNKNOWN_")
_PROBES = 3
_FOR_EVER_NS = 10**18


def _full_name(name: str, namespace: str) -> str:
    return "" if name in _NO_NODE else f"{namespace.rstrip('/')}/{name}"


def _endpoint(info: Any) -> Endpoint:
    """rclpy's ``qos_check_compatible`` takes a discovered deadline of for ever for a demand."""
    theirs = info.qos_profile
    demands = {
        "transient-local durability": theirs.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        "a deadline": 0 < theirs.deadline.nanoseconds < _FOR_EVER_NS,
        "a liveliness lease": 0 < theirs.liveliness_lease_duration.nanoseconds < _FOR_EVER_NS,
        "manual liveliness": theirs.liveliness == LivelinessPolicy.MANUAL_BY_TOPIC,
    }
    words = f"{theirs.reliability.name}, {theirs.durability.name}".lower().replace("_", " ")
    node = _full_name(info.node_name, info.node_namespace)
    return Endpoint(node, info.topic_type, words, tuple(demand for demand in demands if demands[demand]))


class _Probe:
    """Made early, so that it has matched the robot by the time that it asks."""

    def __init__(self, node: Listener) -> None:
        self._legs, self._fault, control = None, None, node.sampler.profile.legs
        try:
            self._legs = SportLegs(node, control) if control and control.kind == "unitree" else None
        except InputError as error:
            self._fault = str(error)

    @property
    def is_ready(self) -> bool:
        return not self._legs or self._legs.is_heard

    def ask(self) -> str | None:
        """More than once, as the answer is taken best-effort."""
        if not (self._legs and self._legs.is_heard):
            return self._fault
        for _ in range(_PROBES):
            try:
                for _ in self._legs.calling(Call.Version):
                    sleep(0.01)
            except HarnessError as error:
                self._fault = str(error)
            else:
                return ""
        return self._fault


class _Views:
    """Each is let go after one message, so that images do not load the link while it is being timed."""

    def __init__(self, node: Listener) -> None:
        self.delivered: list[str] = []
        self._taps = {
            sensor: Tap(node, class_of(type_name), topic, qos.NEWEST, raw=True)
            for sensor, (topic, type_name) in network.view_topics(node.sampler.profile).items()
        }

    def have_all_come(self) -> bool:
        for sensor in [sensor for sensor, tap in self._taps.items() if tap.drain()]:
            self._taps.pop(sensor).close()
            self.delivered.append(sensor)
        return not self._taps


def _topics(sampler: Sampler) -> Iterator[str]:
    yield from (*sampler.uses, *network.command_topics(sampler.profile), network.LOW_COMMAND)
    yield from (topic for topic, _ in network.view_topics(sampler.profile).values())


def listen(setup: Setup, seconds: float) -> tuple[Sampler, Network, Middleware]:
    with listening(network.DOCTOR, setup) as node:
        sampler, probe, views = node.sampler, _Probe(node), _Views(node)
        clients = {name: node.create_client(Trigger, name) for name in network.command_services(sampler.profile)}
        steady = [topic for topic, uses in sampler.uses.items() if any(use.role != "remote" for use in uses)]
        node.discover(lambda: views.have_all_come() and probe.is_ready and all(map(node.feeds.received.get, steady)))
        node.sample(seconds)
        views.have_all_come()
        found = Network(
            nodes=[_full_name(*names) for names in node.get_node_names_and_namespaces()],
            publishers={t: list(map(_endpoint, node.get_publishers_info_by_topic(t))) for t in _topics(sampler)},
            subscribers={
                topic: list(map(_endpoint, node.get_subscriptions_info_by_topic(topic)))
                for topic in network.command_topics(sampler.profile)
            },
            services=[name for name, client in clients.items() if client.service_is_ready()],
            players=strangers.players(node),
            faults=node.feeds.faults,
            views=views.delivered,
            probe=probe.ask(),
        )
        rmw, domain = get_rmw_implementation_identifier(), node.context.get_domain_id()
    return sampler, found, Middleware(rmw, domain, domain in SIM_DOMAINS, os.environ, own_profiles_file(), ANY_LENGTH)
