"""What an agent asks of the robot for one control period."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dogbench.errors import AgentError
from dogbench.task.files import choices
from dogbench.task.robot import ARM_JOINTS, JOINTS

STILL = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Action:
    """Give a ``twist`` for the ``velocity`` level, or joint positions and torques for the ``joint`` level.

    ``twist`` is forwards and leftwards in m/s and anticlockwise in rad/s, in the base's frame. ``arm_rad`` holds six
    joint targets and ``gripper_m`` the opening; either keeps its last value when ``None``, as does a joint that is not
    named. ``stop`` ends the episode.
    """

    twist: Sequence[float] = STILL
    arm_rad: Sequence[float] | None = None
    gripper_m: float | None = None
    joint_positions: Mapping[str, float] | None = None
    joint_torques: Mapping[str, float] | None = None
    stop: bool = False

    @property
    def is_joint_level(self) -> bool:
        return self.joint_positions is not None or self.joint_torques is not None


def by_joint(values: Mapping[str, float] | None) -> list[float]:
    """In the order of ``JOINTS``, with NaN for those that are not named."""
    return [(values or {}).get(name, math.nan) for name in JOINTS]


def _numbers(field: str, values: Any, count: int) -> tuple[float, ...]:
    try:
        numbers = () if isinstance(values, str | dict | set) else tuple(map(float, values))
    except (TypeError, ValueError, OverflowError):
        numbers = ()
    if len(numbers) != count:
        got = f"the shape {tuple(values.shape)}" if hasattr(values, "shape") else reprlib.repr(values)
        raise AgentError(f"the action's {field} must be {count} number(s), got {got}")
    if not all(map(math.isfinite, numbers)):
        raise AgentError(f"the action's {field} holds NaN or infinity: {reprlib.repr(numbers)}")
    return numbers


def _by_name(field: str, values: Any) -> dict[str, float] | None:
    if values is None:
        return None
    if not isinstance(values, Mapping):
        raise AgentError(f"the action's {field} must map joint names to numbers, got {reprlib.repr(values)}")
    for name in values.keys() - set(JOINTS):
        raise AgentError(f"the action's {field} names no joint {name!r}; {choices(name, list(JOINTS))}")
    return dict(zip(map(str, values), _numbers(field, list(values.values()), len(values)), strict=True))


def checked(action: object) -> Action:
    """A copy made of plain finite floats, or an ``AgentError`` that says what is wrong."""
    if not isinstance(action, Action):
        raise AgentError(f"act() must return a dogbench.Action, got {reprlib.repr(action)}")
    twist = _numbers("twist", action.twist, 3)
    positions = _by_name("joint_positions", action.joint_positions)
    torques = _by_name("joint_torques", action.joint_torques)
    if action.is_joint_level and any(twist):
        raise AgentError("an action takes a twist or joint commands, not both")
    if positions and torques and (both := sorted(positions.keys() & torques.keys())):
        raise AgentError(f"the action gives {both[0]!r} both a position and a torque")
    arm = None if action.arm_rad is None else _numbers("arm_rad", action.arm_rad, len(ARM_JOINTS))
    gripper = None if action.gripper_m is None else _numbers("gripper_m", (action.gripper_m,), 1)[0]
    return Action(twist, arm, gripper, positions, torques, bool(action.stop))
