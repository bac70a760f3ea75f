"""A real rig's battery, motors, gate and streams, for ``/diagnostics``."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from dogbench.rig.gate import WARNING_MARGIN
from dogbench.ros.helm import Helm
from dogbench.ros.relay import Relay
from dogbench.task.profile import Profile


def _status(profile: Profile, name: str, headroom: float, message: str, figures: Mapping[str, object]) -> Any:
    """An error if there is no headroom, and a warning within the margin."""
    levels = (DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR)
    return DiagnosticStatus(
        level=levels[(headroom < WARNING_MARGIN) + (headroom < 0)],
        name=f"dogbench: {name}",
        message=message,
        hardware_id=profile.name,
        values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
    )


def vital_signs(profile: Profile, relay: Relay, helm: Helm | None, now_ns: int) -> Iterator[Any]:
    senses, limits = relay.intake.senses, profile.safety
    if not math.isnan(percent := senses.battery_percent):
        yield _status(profile, "battery", percent - limits.min_battery_percent, f"{percent:.0f}%", {"percent": percent})
    if senses.motors_c:
        hottest = f"the hottest is at {senses.hottest_c:.0f} °C"
        yield _status(profile, "motors", limits.max_motor_c - senses.hottest_c, hottest, senses.motors_c)
    if helm:
        trouble = helm.limbs.legs.trouble
        words = "; ".join(filter(None, [helm.gate, helm.stop_reason, trouble]))
        yield _status(profile, "safety gate", -1 if trouble else WARNING_MARGIN, words, {})
    for topic in relay.intake.uses:
        clocks = [clock for source, clock in senses.heard.values() if source == topic]
        figures: dict[str, object] = {
            "messages": relay.feeds.received[topic],
            "malformed": relay.intake.malformed[topic],
        }
        fault = relay.feeds.faults.get(topic, "")
        for clock in clocks[:1]:
            figures["clock_offset_s"] = round(clock.offset_ns / 1e9, 4)
            fault = "stale" if now_ns - clock.latest_ns > limits.state_timeout_s * 1e9 else fault
        yield _status(profile, topic, 0 if fault else WARNING_MARGIN, fault or "ok", figures)
