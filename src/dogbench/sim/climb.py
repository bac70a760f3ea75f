"""The trot on uneven ground. Like a vendor's perceptive controller, it knows the height map and its own pose."""

import cmath
import math
from collections.abc import Sequence

from dogbench.sim.backend import STEP_S, State
from dogbench.sim.footholds import Footholds, trunk_over
from dogbench.sim.gait import DIAGONALS, Trot
from dogbench.task.frames import conjugate, into_frame, yaw_of
from dogbench.task.robot import Robot
from dogbench.task.terrain import Terrain

_TRUNK_BLEND = STEP_S / 0.11
# Past this share of its time in the air, a foot is too near uneven ground to choose again. On a level stretch it goes
# on choosing, since a balance correction that comes late lets the dog rock.
_COMMITTED = 0.5
_LEVEL_M = 0.005
_ON_THE_WAY = (0.25, 0.5, 0.75)


class Climb(Trot):
    """Feet are kept in level axes that turn with the base, each with the height of its ground."""

    def __init__(self, robot: Robot, terrain: Terrain, pose: Sequence[float]) -> None:
        self._footholds, self._lift_m = Footholds(terrain, robot), robot.gait.foot_lift_m
        super().__init__(robot)
        self._homes = self._footholds.homes
        self.reset(pose)

    def reset(self, pose: Sequence[float] | None = None) -> None:
        super().reset()
        if pose is None:
            return
        seat = self._footholds.seat(complex(*pose[:2]), yaw_of(pose[3:]))
        self._feet, self._grounds_m = seat.feet, seat.grounds_m
        # Each passes two low-pass stages, so that the trunk glides over what the feet take in steps.
        self._ground_m = self._next_ground_m = seat.ground_m
        self._pitch = self._next_pitch = seat.pitch_rad
        # Of each foot in the air: its shift from Raibert's foothold, the ground there, and the highest on the way.
        self._plans = [(0j, ground_m, ground_m) for ground_m in seat.grounds_m]
        self.angles = self._legs(self._feet, self._grounds_m)

    def steer(self, twist: Sequence[float], state: State) -> None:
        committed, shift = self._airborne[self._step] > _COMMITTED and not self._is_level(), self._wanted[2]
        super().steer(twist, state)
        if committed:
            self._wanted = (*self._wanted[:2], shift)
        if committed or self.standing:
            return
        x, y, _, *quat = state.base_pose
        heading = cmath.rect(1, yaw_of(quat))
        # Where the feet's axes truly are: the trunk rocks about the pitch that it is meant to have.
        below = (-self._depth_m * math.sin(self._pitch), 0.0, -self._depth_m * math.cos(self._pitch))
        origin = complex(x, y) + complex(*into_frame(conjugate(quat), below)[:2])
        for leg in DIAGONALS[self._pair]:
            self._choose(leg, origin, heading)

    def _is_level(self) -> bool:
        heights_m = [*self._grounds_m, *(top_m for _, _, top_m in self._plans), *(to_m for _, to_m, _ in self._plans)]
        return max(heights_m) - min(heights_m) < _LEVEL_M and not any(offset for offset, _, _ in self._plans)

    def _choose(self, leg: int, origin: complex, heading: complex) -> None:
        footholds, (velocity, spin, shift) = self._footholds, self._wanted
        home, left_m, (offset, _, _) = self._homes[leg], self._grounds_m[leg], self._plans[leg]
        lead_s = self._swing[self._step][2]
        spot = origin + (home + (velocity + spin * home) * lead_s + shift) * heading
        if not offset or not footholds.is_sound(spot + offset * heading, heading, left_m):
            offset = footholds.offset(leg, spot, heading, left_m)
        spot += offset * heading
        left, ground_m = origin + self._feet[leg] * heading, footholds.height_m(spot)
        on_the_way_m = [footholds.height_m(left + share * (spot - left)) for share in _ON_THE_WAY]
        self._plans[leg] = (offset, ground_m, max(left_m, ground_m, *on_the_way_m))

    def _stride(self) -> list[float]:
        velocity, spin, feet, grounds_m = self._velocity, self._spin, self._feet, self._grounds_m
        (progress, lift_m, lead_s), airborne = self._swing[self._step], self._airborne[self._step]
        landed, arc = self._step + 1 == self._swing_steps, lift_m / self._lift_m
        for leg in range(4):
            feet[leg] -= (velocity + spin * feet[leg]) * STEP_S
        spots, heights_m, under_m = feet.copy(), grounds_m.copy(), grounds_m.copy()
        for leg in DIAGONALS[self._pair]:
            home, left_m, (offset, ground_m, top_m) = self._homes[leg], grounds_m[leg], self._plans[leg]
            # Up before forwards onto a step, and forwards before down from one.
            haste = max(-1.0, min(1.0, (left_m - ground_m) / self._lift_m))
            onward = progress + haste * progress * (1 - progress)
            goal = home + (velocity + spin * home) * lead_s + self._correction + offset
            spots[leg] += onward * (goal - spots[leg])
            end_m = left_m if airborne < 0.5 else ground_m
            clearance_m = self._lift_m * (1 - 0.4 * abs(haste))
            heights_m[leg] = end_m + arc * (top_m + clearance_m - end_m)
            under_m[leg] = left_m + progress * (ground_m - left_m)
            if landed:
                feet[leg], grounds_m[leg] = spots[leg], ground_m
                self._plans[leg] = (0j, ground_m, ground_m)
        ground_m, pitch = trunk_over(under_m, 2 * self._homes[0].real)
        self._next_ground_m += _TRUNK_BLEND * (ground_m - self._next_ground_m)
        self._ground_m += _TRUNK_BLEND * (self._next_ground_m - self._ground_m)
        self._next_pitch += _TRUNK_BLEND * (pitch - self._next_pitch)
        self._pitch += _TRUNK_BLEND * (self._next_pitch - self._pitch)
        return self._legs(spots, heights_m)

    def _legs(self, spots: list[complex], heights_m: list[float]) -> list[float]:
        cos, sin, trunk_m = math.cos(self._pitch), math.sin(self._pitch), self._ground_m + self._depth_m
        angles: list[float] = []
        for leg, spot in enumerate(spots):
            x, depth_m = spot.real, trunk_m - heights_m[leg]
            angles += self._angles(leg, complex(x * cos - depth_m * sin, spot.imag), depth_m * cos + x * sin)
        return angles
