"""Decoders for the vendors' own messages. ``config/wire`` has their formats."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dogbench.bags.layout import Layout, MalformedError, Rows
from dogbench.episode.episode import Floats, Imu, Joints, Poses, Series, Stamps
from dogbench.task.robot import LEGS

LOW_STATE, SPORT_STATE = "unitree_go/msg/LowState", "unitree_go/msg/SportModeState"
SPOT_FEET, CHAMP_FEET = "spot_msgs/msg/FootStateArray", "champ_msgs/msg/ContactsStamped"
# For each type, the shipped profiles that read it.
PROFILES_OF = {LOW_STATE: "go2 or b2", SPORT_STATE: "go2 or b2", SPOT_FEET: "spot", CHAMP_FEET: "champ"}
TICK_WRAP_NS = 2**32 * 10**6
UNITREE_LEGS = ("FR", "FL", "RR", "RL")
UNITREE_JOINTS = tuple(f"{leg}_{part}_joint" for leg in UNITREE_LEGS for part in ("hip", "thigh", "calf"))

_SORTED_JOINTS = tuple(sorted(UNITREE_JOINTS))
_MOTOR_FIELDS = tuple(
    f"motor_state[{UNITREE_JOINTS.index(name)}].{field}" for field in ("q", "dq", "tau_est") for name in _SORTED_JOINTS
)
_OUR_LEG_ORDER = [UNITREE_LEGS.index(leg) for leg in LEGS]
_TOUCHING_COUNTS = 30  # thresholds from 20 to 60 are in use
_SPOT_TOUCHING, _SPOT_LIFTED = 1, 2

Decoded = Iterator[tuple[object, Series]]


@dataclass(frozen=True)
class Footfalls(Series):
    """Whether each foot is down (n, 4), as 1 or 0, in the order of ``LEGS``; NaN where the robot does not know."""

    touching: Floats


def stamps_at(layout: Layout, rows: Rows, path: str) -> Stamps:
    sec, nanosec = layout.take(rows, path, np.int64, 2).T
    return np.asarray(sec * 10**9 + nanosec)


def _ticks(layout: Layout, rows: Rows) -> Stamps:
    return np.asarray(layout.take(rows, "tick", np.int64, 1)[:, 0] * 10**6)


def _quat_xyzw(layout: Layout, rows: Rows) -> Floats:
    return layout.take(rows, "imu_state.quaternion", count=4)[:, [1, 2, 3, 0]]


def sport_poses(layout: Layout, rows: Rows) -> Decoded:
    position = layout.take(rows, "position", count=3)
    yield "odom", Poses(stamps_at(layout, rows, "stamp"), position, _quat_xyzw(layout, rows), "odom")


def sport_imu(layout: Layout, rows: Rows) -> Decoded:
    yield None, Imu(stamps_at(layout, rows, "stamp"), _quat_xyzw(layout, rows))


def low_imu(layout: Layout, rows: Rows) -> Decoded:
    yield None, Imu(_ticks(layout, rows), _quat_xyzw(layout, rows))


def low_joints(layout: Layout, rows: Rows) -> Decoded:
    values, count = layout.pick(rows, _MOTOR_FIELDS), len(_SORTED_JOINTS)
    position, velocity, effort = values[:, :count], values[:, count:-count], values[:, -count:]
    yield _SORTED_JOINTS, Joints(_ticks(layout, rows), position, velocity, effort, _SORTED_JOINTS)


def low_feet(layout: Layout, rows: Rows) -> Decoded:
    counts = layout.take(rows, "foot_force", count=4)[:, _OUR_LEG_ORDER]
    touching = np.where(counts.any(axis=1, keepdims=True), counts > _TOUCHING_COUNTS, np.nan)
    yield None, Footfalls(_ticks(layout, rows), touching)


def spot_feet(layout: Layout, rows: Rows) -> Decoded:
    """The message has no stamp."""
    if layout.lengths["states"] != len(LEGS):
        raise MalformedError("not four feet")
    state = layout.pick(rows, tuple(f"states[{foot}].contact" for foot in range(len(LEGS))))
    touching = np.where(state == _SPOT_TOUCHING, 1.0, np.where(state == _SPOT_LIFTED, 0.0, np.nan))
    yield None, Footfalls(np.zeros(len(rows), np.int64), touching)


def champ_feet(layout: Layout, rows: Rows) -> Decoded:
    yield None, Footfalls(stamps_at(layout, rows, "header.stamp"), layout.take(rows, "contacts", count=len(LEGS)))
