"""What stands in the way of arming a real robot, and of starting its trial."""

from collections.abc import Collection
from dataclasses import dataclass

from dogbench.episode.setup import Setup
from dogbench.rig.gate import Hazards
from dogbench.rig.intake import absolute
from dogbench.rig.placing import Place, places
from dogbench.ros import strangers
from dogbench.ros.helm import ARMED, Helm
from dogbench.ros.lockstep import Lockstep
from dogbench.ros.node import BenchNode
from dogbench.ros.pilot import Pilot
from dogbench.ros.relay import Relay
from dogbench.task.profile import NONE, bottle_roles


@dataclass(frozen=True)
class Offer:
    """The trial that the recorder wants next."""

    label: str
    setup: Setup
    json: str


class Readiness:
    """Between trials. ``setup`` is the unvaried one."""

    def __init__(
        self, node: BenchNode, setup: Setup, relay: Relay, company: Lockstep, inputs: Collection[str], has_agent: bool
    ) -> None:
        assert setup.rig
        self._node, self._profile, self._has_scene = node, setup.rig, setup.scene is not None
        self._relay, self._company, self._has_agent = relay, company, has_agent
        self._hazards = Hazards(setup.rig, relay.intake.senses)
        self._bottles = bottle_roles(setup.bottles) if "bottle" in inputs else []

    def places(self, offer: Offer | None, now_ns: int) -> list[Place]:
        scene = offer.setup.scene if offer else None
        return list(places(scene, self._relay.intake.senses, self._profile.tolerances, now_ns)) if scene else []

    def to_arming(self, helm: Helm, pilot: Pilot, now_ns: int) -> list[str]:
        found = [] if self._has_scene else ["no scene was given, so there are no bounds; launch with scene:="]
        found += helm.obstacles(now_ns) + self._hazards.missing(self._bottles, now_ns)
        found += ["the agent is not ready"] * ("the agent" in self._company.not_ready())
        remote = self._profile.sensors.get("remote", NONE)
        if fault := self._relay.feeds.faults.get(absolute(remote)):
            found.append(f"the remote control on {remote} cannot be read: {fault}")
        return [*found, *strangers.players(self._node), *pilot.commanders.surplus()]

    def to_starting(self, offer: Offer | None, helm: Helm | None, now_ns: int) -> list[str]:
        if not offer:
            return ["the recorder has offered no trial"]
        found = [f"{who} is not ready" for who in self._company.not_ready()]
        found += ["subscribers are still matching"] * (not found and not self._relay.all_listen(self._has_agent))
        found += self._hazards.missing(["base", *self._bottles], now_ns)
        found += [f"{place.thing}: {place.fault}" for place in self.places(offer, now_ns) if place.fault]
        if helm:
            found += ["the driver is not armed"] * (helm.gate != ARMED)
            found += ["the arm is not stowed with its gripper open"] * (not helm.is_stowed)
        return found
