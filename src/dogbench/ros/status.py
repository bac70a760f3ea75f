"""The driver's state as a ``DriverStatus``."""

from typing import Any

from water_delivery.msg import DriverStatus, EpisodeEvent

from dogbench.rig.senses import Senses
from dogbench.rig.trial import Trial
from dogbench.ros.helm import Helm
from dogbench.ros.node import to_stamp
from dogbench.ros.readiness import Offer


def status_of(senses: Senses, helm: Helm | None, offer: Offer | None, trial: Trial | None, now_ns: int) -> Any:
    """All but the obstacles and the placing."""
    status = DriverStatus(gate=helm.gate if helm else "observing", phase="offered" if offer else "idle")
    status.header.stamp = to_stamp(now_ns)
    status.battery_percent, status.hottest_motor_c = senses.battery_percent, senses.hottest_c
    if helm:
        status.stop_reason = "; ".join(filter(None, [helm.stop_reason, helm.limbs.legs.trouble]))
    if offer:
        status.label, status.seed, status.setup = offer.label, offer.setup.seed or 0, offer.json
    if trial:
        status.phase, status.elapsed_s = trial.phase, (min(now_ns, trial.end_ns) - trial.start_ns) / 1e9
        status.ending = (trial.ending.detail or trial.ending.cause) if trial.ending else ""
        for mark in trial.marks:
            status.marks.append(EpisodeEvent(kind=mark.kind, bottle=mark.bottle))
            status.marks[-1].header.stamp = to_stamp(mark.t_ns - trial.start_ns)
    return status
