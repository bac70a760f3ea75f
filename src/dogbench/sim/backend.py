"""What a physics engine must offer: it builds, steps and reads a world, and decides nothing."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from dogbench.task.task import CONTROL_PERIOD_S, Task

STEPS_A_TICK = 4
STEP_S = CONTROL_PERIOD_S / STEPS_A_TICK


class Motors(NamedTuple):
    """For one physics step, in the order of ``JOINTS``. A joint with a torque is not servoed, and gets
    that torque only up to its speed limit.
    """

    positions: list[float]
    velocities: list[float]
    torques: dict[int, float]


class Touches(NamedTuple):
    """Normal impulses in N·s since the last reading."""

    feet: list[float]
    grips: list[float]
    collision: float
    trunk_on_ground: float
    person: float
    peak_collision_force_n: float


class State(NamedTuple):
    """Poses are position and xyzw quaternion in the scene; the twist is in the base's frame."""

    base_pose: Sequence[float]
    base_twist: Sequence[float]
    base_velocity_in_scene: Sequence[float]
    joints: Sequence[Sequence[float]]
    bottles: Sequence[Sequence[float]]
    touches: Touches
    # x, y and their rates, of the scene's walkers.
    people: Sequence[Sequence[float]] = ()


class Backend(Protocol):
    def build(self, task: Task, joint_positions: Sequence[float]) -> None:
        """Replace the world with the task's ``World``."""

    def push(self, force_n: complex) -> None:
        """From now on, this horizontal force acts at the trunk's centre, as x + iy in the scene."""

    def place_walkers(self, feet_m: Sequence[Sequence[float]]) -> None:
        """Move the scene's walkers to stand at these points."""

    def step(self, motors: Motors) -> None:
        """Advance by ``STEP_S``."""

    def read_joints(self) -> Sequence[Sequence[float]]:
        """Positions, velocities and efforts in the last step."""

    def read(self) -> State:
        """Also starts the next sum of touches."""

    def close(self) -> None: ...
