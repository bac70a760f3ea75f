"""A peer reads a bag's odometry, joint states and IMU into arrays. Prints the seconds it took, imports apart."""

import sys
from pathlib import Path
from time import perf_counter

TOPICS = ["/odom", "/joint_states", "/imu/data"]


def with_rosbags(bag):
    """The same fields that dogbench scores."""
    import numpy as np
    from rosbags.highlevel import AnyReader

    began, odometry, joints, imu = perf_counter(), [], [], []
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages([c for c in reader.connections if c.topic in TOPICS]):
            message = reader.deserialize(data, connection.msgtype)
            t_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            if connection.topic == "/odom":
                at, turn = message.pose.pose.position, message.pose.pose.orientation
                odometry.append((t_ns, at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w))
            elif connection.topic == "/joint_states":
                joints.append((t_ns, message.position, message.velocity, message.effort))
            else:
                turn = message.orientation
                imu.append((t_ns, turn.x, turn.y, turn.z, turn.w))
    arrays = [np.array(odometry), np.array(imu), np.array([row[0] for row in joints])]
    arrays += [np.array([row[field] for row in joints]) for field in (1, 2, 3)]
    return perf_counter() - began, sum(map(len, arrays[:3]))


def with_baglab(bag):
    """In one pass through its C++ back end, which decodes every field even when asked for a few."""
    import baglab

    began = perf_counter()
    loaded = baglab.load(bag, topics=TOPICS, use_cache=False, backend="mcap")
    messages = sum(len(loaded[topic]) for topic in TOPICS)
    return perf_counter() - began, messages


if __name__ == "__main__":
    print(*{"rosbags": with_rosbags, "baglab": with_baglab}[sys.argv[1]](Path(sys.argv[2])))
