"""An observation as the bytes of an ``AgentView``."""

from collections.abc import Mapping

from dogbench.bags.packer import Packer, stamp_bytes
from dogbench.episode.observation import Observation


class Views:
    def __init__(self) -> None:
        self._packers: dict[tuple[int, ...], Packer] = {}

    def __call__(self, seen: Observation, t_ns: int, stamps_ns: Mapping[str, int] | None = None) -> bytes:
        """``stamps_ns`` are those of its scan, colour and depth."""
        arrays = {"values": seen.values, "people": seen.people.ravel(), "imu": seen.imu}
        fields: dict[str, list[float]] = {name: [] if part is None else part.tolist() for name, part in arrays.items()}
        fields["ages_s"] = [(t_ns - at_ns) / 1e9 if at_ns else -1.0 for at_ns in (stamps_ns or {}).values()]
        if (shape := tuple(map(len, fields.values()))) not in self._packers:
            self._packers[shape] = Packer("water_delivery/msg/AgentView", fields, list(fields))
        return self._packers[shape](stamp_bytes(t_ns), *fields.values())
