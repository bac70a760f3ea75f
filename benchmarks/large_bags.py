"""Large foreign bags for the benchmarks, written by rosbags: a trotting dog with noise on every value."""

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from dogbench.bags.definitions import typestore
from dogbench.bags.packer import STAMP, Packer, header, serialise
from dogbench.task.robot import JOINTS

ODOMETRY, JOINT_STATE, IMU = "nav_msgs/msg/Odometry", "sensor_msgs/msg/JointState", "sensor_msgs/msg/Imu"
IMAGE = "sensor_msgs/msg/Image"
FIRST_NS, STEP_NS, NAMES = 1_700_000_000 * 10**9, 2_000_000, JOINTS[:19]


def messages(seconds):
    """Odometry at 100 Hz, and 19 joints and an IMU at 500 Hz."""
    fields = ("position", "velocity", "effort")
    odometry = Packer(ODOMETRY, {"header": header(0, "odom"), "child_frame_id": "base"}, ("pose.pose", "twist.twist"))
    joints = Packer(JOINT_STATE, {"name": NAMES, **dict.fromkeys(fields, [0.0] * len(NAMES))}, fields)
    imu = Packer(IMU, {"header": header(0, "imu")}, ("orientation", "angular_velocity", "linear_acceleration"))
    generator = np.random.default_rng(7)
    for second in range(seconds):
        t_s = second + np.arange(500) * STEP_NS / 1e9
        poses = generator.normal(0, 0.001, (500, 7))
        poses[:, :3] += np.transpose(
            [5 * np.sin(t_s / 10) + 0.004 * np.sin(18 * t_s), -5 * np.cos(t_s / 10), 0.55 + 0 * t_s]
        )
        poses[:, 5:] += np.transpose([np.sin(t_s / 20), np.cos(t_s / 20)])
        noise = generator.normal(0, 1, (500, 69)).tolist()
        for step, (pose, values) in enumerate(zip(poses.tolist(), noise, strict=True)):
            t_ns = FIRST_NS + second * 10**9 + step * STEP_NS
            stamp = STAMP.pack(*divmod(t_ns, 10**9))
            if step % 5 == 0:
                yield "/odom", t_ns, odometry(stamp, pose, values[63:])
            yield "/joint_states", t_ns, joints(stamp, values[:19], values[19:38], values[38:57])
            yield "/imu/data", t_ns, imu(stamp, pose[3:], values[57:60], values[60:63])


def write(path, seconds, storage, image_bytes=0):
    """``storage`` is ``mcap``, whose chunks are then zstd, or ``sqlite3``. Images are noise, ten a second."""
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()])
    if storage == "mcap":
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    size = image_bytes // (10 * seconds)
    image = bytearray(serialise(IMAGE, {}))[:-4] + size.to_bytes(4, "little")
    types = {"/odom": ODOMETRY, "/joint_states": JOINT_STATE, "/imu/data": IMU} | ({"/image": IMAGE} if size else {})
    with writer:
        connections = {name: writer.add_connection(name, kind, typestore=typestore()) for name, kind in types.items()}
        generator = np.random.default_rng(8)
        for name, t_ns, data in messages(seconds):
            writer.write(connections[name], t_ns + 300_000, data)
            if size and name == "/odom" and t_ns % 10**8 == 0:
                writer.write(connections["/image"], t_ns, bytes(image) + generator.bytes(size))
    return path
