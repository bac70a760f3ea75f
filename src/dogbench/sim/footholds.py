"""Where feet can stand on uneven ground. Points are x + iy in the scene."""

import cmath
import math
from typing import NamedTuple

from dogbench.task.robot import LEGS, Robot
from dogbench.task.terrain import Terrain

# The ground counts as unbroken while its slope is below this.
_SLOPE = 0.45
_LEDGE_M = 0.012


class Seat(NamedTuple):
    """A standing dog: the ground's height under its trunk, its pitch (nose up), and each foot with its ground.

    Feet are x + iy in level axes that turn with the base.
    """

    ground_m: float
    pitch_rad: float
    feet: list[complex]
    grounds_m: list[float]


def homes(robot: Robot) -> list[complex]:
    """Where the feet stand on a level floor, in the base's frame."""
    x, y = robot.legs.hip_position_m
    y += robot.legs.lengths_m[0]
    return [complex(x if leg[0] == "F" else -x, y if leg[1] == "L" else -y) for leg in LEGS]


def trunk_over(grounds_m: list[float], wheelbase_m: float) -> tuple[float, float]:
    """The ground's height and slope under a trunk whose feet are at these heights."""
    front_m, rear_m = (grounds_m[0] + grounds_m[1]) / 2, (grounds_m[2] + grounds_m[3]) / 2
    return (front_m + rear_m) / 2, math.atan2(front_m - rear_m, wheelbase_m)


class Footholds:
    def __init__(self, terrain: Terrain, robot: Robot) -> None:
        self.height_m = terrain.height_m
        self._highest_m = robot.highest_step_m
        radius_m = robot.legs.foot_radius_m
        # A wider stance than on a level floor makes up for the feet that have to be shifted inwards.
        self.homes = [home + 1j * math.copysign(0.6 * radius_m, home.imag) for home in homes(robot)]
        self._room_m = 1.6 * radius_m
        self._around = (self._room_m, 1j * self._room_m)
        self._shin_m = 3.4 * radius_m
        # A foot that moves along its pair's diagonal leaves the line of support where it was, so those come first.
        self._offsets = []
        for home in self.homes:
            ways = ((home / abs(home), 1.0), (1 + 0j, 1.15), (1j, 1.6))
            costs = {
                sign * step * 0.6 * radius_m * way: step * cost
                for way, cost in ways
                for step in range(8)
                for sign in (1, -1)
            }
            self._offsets.append(sorted(costs, key=costs.__getitem__))

    def is_sound(self, spot: complex, heading: complex, from_m: float) -> bool:
        """Clear of edges, within a step of ``from_m``, and with room for the shin, which leans backwards."""
        height_m = self.height_m
        ground_m = height_m(spot)
        if abs(ground_m - from_m) > self._highest_m:
            return False
        for offset in self._around:
            one_m, other_m = height_m(spot + offset * heading) - ground_m, height_m(spot - offset * heading) - ground_m
            # On a slope the two sides cancel; at an edge they do not.
            if abs(one_m + other_m) > _LEDGE_M or abs(one_m) > 2 * _SLOPE * self._room_m:
                return False
        return height_m(spot - self._shin_m * heading) - ground_m < _SLOPE * self._shin_m

    def offset(self, leg: int, spot: complex, heading: complex, from_m: float) -> complex:
        """The least shift, in the base's axes, that makes a foothold sound; none if none does."""
        sound = (o for o in self._offsets[leg] if self.is_sound(spot + o * heading, heading, from_m))
        return next(sound, 0j)

    def seat(self, here: complex, yaw_rad: float) -> Seat:
        heading, feet = cmath.rect(1, yaw_rad), []
        for leg, home in enumerate(self.homes):
            spot = here + home * heading
            feet.append(home + self.offset(leg, spot, heading, self.height_m(spot)))
        grounds_m = [self.height_m(here + foot * heading) for foot in feet]
        return Seat(*trunk_over(grounds_m, 2 * self.homes[0].real), feet, grounds_m)
