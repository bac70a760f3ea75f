"""From messages of one layout to the columns of an Episode."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from dogbench.bags import vendors
from dogbench.bags.definitions import EVENT_TYPE
from dogbench.bags.events import decode_events
from dogbench.bags.layout import Layout, Rows
from dogbench.episode.episode import Contacts, Floats, Imu, Joints, Poses, Series, Stamps

# Series of as many rows as there are messages, each under a key that the pieces of one series share.
Decoded = Iterator[tuple[object, Series]]
Decoder = Callable[[Layout, Rows], Decoded]

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


@dataclass(frozen=True)
class Events(Series):
    """``Event`` objects as a column. ``t_ns`` is the one to go by, since a clock may have been mended."""

    events: NDArray[np.object_]


def _stamps(layout: Layout, rows: Rows, header: str = "header") -> Stamps:
    return vendors.stamps_at(layout, rows, f"{header}.stamp")


def _fixed(layout: Layout, rows: Rows, path: str, count: int) -> Floats:
    return layout.take(rows, path, count=count)


def _poses(path: str, layout: Layout, rows: Rows, header: str = "header") -> Decoded:
    pose, frame = _fixed(layout, rows, path, 7), layout.texts[f"{header}.frame_id"].lstrip("/")
    yield frame, Poses(_stamps(layout, rows, header), pose[:, :3], pose[:, 3:], frame)


def _transforms(layout: Layout, rows: Rows) -> Decoded:
    """Keyed by parent and child."""
    for entry in (f"transforms[{index}]" for index in range(layout.lengths["transforms"])):
        for parent, poses in _poses(f"{entry}.transform", layout, rows, f"{entry}.header"):
            yield (parent, layout.texts[f"{entry}.child_frame_id"].lstrip("/")), poses


def _joints(layout: Layout, rows: Rows) -> Decoded:
    """Columns are sorted by name, so that a publisher's order cannot change a sum."""
    names = layout.strings("name")
    index = dict(sorted((name, column) for column, name in enumerate(names)))
    order, columns = list(index.values()), []
    for field in ("position", "velocity", "effort"):
        values = layout.take(rows, field)
        if values.shape[1] < len(names):
            values = np.hstack([values, np.full((len(rows), len(names) - values.shape[1]), np.nan)])
        columns.append(values if order == list(range(values.shape[1])) else values.take(order, axis=1))
    yield tuple(index), Joints(_stamps(layout, rows), columns[0], columns[1], columns[2], tuple(index))


def _imu(layout: Layout, rows: Rows) -> Decoded:
    quat = _fixed(layout, rows, "orientation", 4)
    quat[_fixed(layout, rows, "orientation_covariance", 9)[:, 0] == -1] = np.nan  # sensor_msgs for "no estimate"
    yield None, Imu(_stamps(layout, rows), quat)


def _contacts(layout: Layout, rows: Rows) -> Decoded:
    feet, grips = _fixed(layout, rows, "foot_impulse_n_s", 4), _fixed(layout, rows, "grip_impulse_n_s", 8)
    body = ("collision_impulse_n_s", "trunk_on_ground_impulse_n_s", "person_impulse_n_s", "peak_collision_force_n")
    yield None, Contacts(_stamps(layout, rows), feet, grips, *(_fixed(layout, rows, field, 1)[:, 0] for field in body))


def _events(layout: Layout, rows: Rows) -> Decoded:
    yield None, Events(_stamps(layout, rows), np.array(list(decode_events(layout, rows)), dtype=object))


_POSES: dict[str, Decoder] = {
    ODOMETRY_TYPE: partial(_poses, "pose.pose"),
    "geometry_msgs/msg/PoseStamped": partial(_poses, "pose"),
    "geometry_msgs/msg/PoseWithCovarianceStamped": partial(_poses, "pose.pose"),
    "geometry_msgs/msg/TransformStamped": partial(_poses, "transform"),
    **dict.fromkeys(TF_TYPES, _transforms),
}
# For each kind of role, the message types that can fill it.
DECODERS: dict[str, dict[str, Decoder]] = {
    "base": _POSES | {vendors.SPORT_STATE: vendors.sport_poses},
    "bottle": _POSES,
    "joints": {"sensor_msgs/msg/JointState": _joints, vendors.LOW_STATE: vendors.low_joints},
    "imu": {"sensor_msgs/msg/Imu": _imu, vendors.LOW_STATE: vendors.low_imu, vendors.SPORT_STATE: vendors.sport_imu},
    "contacts": {
        "water_delivery/msg/Contacts": _contacts,
        vendors.LOW_STATE: vendors.low_feet,
        vendors.SPOT_FEET: vendors.spot_feet,
        vendors.CHAMP_FEET: vendors.champ_feet,
    },
    "events": {EVENT_TYPE: _events},
}
