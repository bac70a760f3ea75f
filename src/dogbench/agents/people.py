"""Giving way to people who walk. Points are x + iy."""

import cmath
import math
from collections.abc import Sequence

from dogbench.agents.body import Body
from dogbench.agents.walk import Blocked

_ROOM_M = 0.2
_NEAR_M = 3.0
# A twist is followed this far ahead. Trouble at the first of these times stops the dog; later trouble slows it.
_AHEAD_S = (0.4, 0.6, 0.8, 1.0, 1.2, 1.4)
_TURNING_S = 0.6
_RECOVERY_S = 0.6
_PATIENCE_S = 4.0


class GiveWay:
    """Slows the dog for anyone in its way, and raises ``Blocked`` when that has gone on for long."""

    def __init__(self, body: Body, radius_m: float) -> None:
        self._body, self._room_m = body, radius_m + _ROOM_M
        self._share, self._held_s = 1.0, 0.0

    def share(self, twist: Sequence[float], people: Sequence[Sequence[float]]) -> float:
        """How much of the twist is safe. Each person is x, y and their rates, in the frame of the base's pose."""
        body = self._body
        here, turn = body.here, cmath.rect(1, -body.seen.base_yaw_rad)
        near = [((complex(x, y) - here) * turn, complex(vx, vy) * turn) for x, y, vx, vy in people]
        safe = min((self._safe(twist, *person) for person in near if abs(person[0]) < _NEAR_M), default=1.0)
        self._share = min(safe, self._share + body.period_s / _RECOVERY_S)
        self._held_s = max(0.0, self._held_s + body.period_s * (1 if self._share < 0.5 else -1))
        if self._held_s > _PATIENCE_S:
            self._held_s = 0.0
            raise Blocked
        return self._share

    def _safe(self, twist: Sequence[float], place: complex, velocity: complex) -> float:
        """People stop short of the dog, so only the room that its own motion takes away counts."""
        own, yaw_rate = complex(twist[0], twist[1]), twist[2]
        for index, ahead_s in enumerate(_AHEAD_S):
            turn = cmath.rect(1, -yaw_rate * min(ahead_s, _TURNING_S))
            for spot in (place, place + velocity * ahead_s):  # they may stop at any time
                gap_m = self._gap_m((spot - own * ahead_s) * turn)
                if gap_m < self._room_m and gap_m < self._gap_m(spot) - 0.01:
                    return index / len(_AHEAD_S)
        return 1.0

    def _gap_m(self, point: complex) -> float:
        """From the footprint, lengthened by the hand."""
        robot = self._body.robot
        hand_m = robot.arm.shoulder_position_m[0] + self._body.hand.out_m + robot.gripper.max_opening_m / 2
        footprint = robot.footprint
        along_m = max(0.0, point.real - max(footprint.front_m, hand_m), -point.real - footprint.rear_m)
        return math.hypot(along_m, max(0.0, abs(point.imag) - footprint.half_width_m))
