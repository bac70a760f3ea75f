"""What a robot says of its battery, its motors, its remote control and its stance."""

import math
from collections.abc import Callable

from dogbench.bags.layout import Layout, Rows
from dogbench.bags.vendors import LOW_STATE, SPORT_STATE, UNITREE_JOINTS
from dogbench.rig.senses import Senses

_DEAD_ZONE = 0.1
_TEMPERATURES = tuple(f"motor_state[{motor}].temperature" for motor in range(len(UNITREE_JOINTS)))
# Firmware before 1.1.6 says so in the mode, and later firmware in the error code.
_BALANCING_MODES, _BALANCING_CODES = (1, 3), (1013, 1015)


class Vitals:
    def __init__(self, senses: Senses) -> None:
        self._senses = senses
        self._axes_at_rest: Rows | None = None
        # By the profile's sensor and the message's type.
        self.readers: dict[str, dict[str, Callable[[Layout, Rows, int], None]]] = {
            "battery": {LOW_STATE: self._low_state, "sensor_msgs/msg/BatteryState": self._battery},
            "remote": {"unitree_go/msg/WirelessController": self._remote, "sensor_msgs/msg/Joy": self._joy},
            "stance": {SPORT_STATE: self._stance},
        }

    def _low_state(self, layout: Layout, rows: Rows, now_ns: int) -> None:
        senses, last = self._senses, rows[-1:]
        senses.battery_percent, senses.battery_ns = layout.take(last, "bms_state.soc").item(), now_ns
        senses.motors_c = dict(zip(UNITREE_JOINTS, layout.pick(last, _TEMPERATURES)[0].tolist(), strict=True))

    def _battery(self, layout: Layout, rows: Rows, now_ns: int) -> None:
        share = layout.take(rows[-1:], "percentage").item()
        if math.isfinite(share):  # meant to be from 0 to 1, and often sent in percent
            self._senses.battery_percent, self._senses.battery_ns = share if share > 1.01 else 100 * share, now_ns

    def _remote(self, layout: Layout, rows: Rows, now_ns: int) -> None:
        if layout.take(rows, "keys").any() or (abs(layout.pick(rows, ("lx", "ly", "rx", "ry"))) > _DEAD_ZONE).any():
            self._senses.remote_ns = now_ns

    def _joy(self, layout: Layout, rows: Rows, now_ns: int) -> None:
        """A trigger rests at 1 and not at 0, so axes count from where they were first seen."""
        axes = layout.take(rows, "axes")
        if self._axes_at_rest is None or len(self._axes_at_rest) != axes.shape[1]:
            self._axes_at_rest = axes[0].round()
        moved = (abs(axes - self._axes_at_rest) > _DEAD_ZONE) & (abs(axes) > _DEAD_ZONE)
        if moved.any() or layout.take(rows, "buttons").any():
            self._senses.remote_ns = now_ns

    def _stance(self, layout: Layout, rows: Rows, now_ns: int) -> None:
        mode, code = (layout.take(rows[-1:], field).item() for field in ("mode", "error_code"))
        self._senses.is_balancing = code in _BALANCING_CODES or (not code and mode in _BALANCING_MODES)
