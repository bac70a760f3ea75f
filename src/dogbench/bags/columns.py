"""From messages of one layout to the columns of an Episode."""

from collections.abc import Callable

import numpy as np

from dogbench.bags.layout import Layout, MalformedError, Rows
from dogbench.episode.episode import Contacts, Floats, Imu, Joints, Poses, Series, Stamps

Decoder = Callable[[Layout, Rows], Series]


def stamps(layout: Layout, rows: Rows, header: str = "header") -> Stamps:
    sec, nanosec = layout.take(rows, f"{header}.stamp", np.int64).T
    return np.asarray(sec * 10**9 + nanosec)


def _fixed(layout: Layout, rows: Rows, path: str, count: int) -> Floats:
    values = layout.take(rows, path)
    if values.shape[1] != count:
        raise MalformedError(f"{path} does not hold {count} numbers")
    return values


def poses(layout: Layout, rows: Rows, path: str, header: str = "header") -> Poses:
    pose = _fixed(layout, rows, path, 7)
    return Poses(stamps(layout, rows, header), pose[:, :3], pose[:, 3:], layout.texts[f"{header}.frame_id"].lstrip("/"))


def _joints(layout: Layout, rows: Rows) -> Joints:
    """Columns are in the order of the names, sorted, so that a publisher's order cannot change a sum."""
    names = layout.strings("name")
    index = dict(sorted((name, column) for column, name in enumerate(names)))
    order, columns = list(index.values()), []
    for field in ("position", "velocity", "effort"):
        values = layout.take(rows, field)
        if values.shape[1] < len(names):
            values = np.hstack([values, np.full((len(rows), len(names) - values.shape[1]), np.nan)])
        columns.append(values.take(order, axis=1))
    return Joints(stamps(layout, rows), columns[0], columns[1], columns[2], tuple(index))


def _imu(layout: Layout, rows: Rows) -> Imu:
    quat = _fixed(layout, rows, "orientation", 4)
    quat[layout.take(rows, "orientation_covariance")[:, 0] == -1] = np.nan  # sensor_msgs' way to say "no estimate"
    return Imu(stamps(layout, rows), quat)


def _contacts(layout: Layout, rows: Rows) -> Contacts:
    feet, grips = (layout.take(rows, f"{part}_impulse_n_s") for part in ("foot", "grip"))
    body = ("collision_impulse_n_s", "trunk_on_ground_impulse_n_s", "person_impulse_n_s", "peak_collision_force_n")
    return Contacts(stamps(layout, rows), feet, grips, *(layout.take(rows, field)[:, 0] for field in body))


_POSES: dict[str, Decoder] = {
    "nav_msgs/msg/Odometry": lambda layout, rows: poses(layout, rows, "pose.pose"),
    "geometry_msgs/msg/PoseStamped": lambda layout, rows: poses(layout, rows, "pose"),
    "geometry_msgs/msg/PoseWithCovarianceStamped": lambda layout, rows: poses(layout, rows, "pose.pose"),
    "geometry_msgs/msg/TransformStamped": lambda layout, rows: poses(layout, rows, "transform"),
}
# For each kind of role, the message types that can fill it.
DECODERS: dict[str, dict[str, Decoder]] = {
    "base": _POSES,
    "bottle": _POSES,
    "joints": {"sensor_msgs/msg/JointState": _joints},
    "imu": {"sensor_msgs/msg/Imu": _imu},
    "contacts": {"water_delivery/msg/Contacts": _contacts},
}
