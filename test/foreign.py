"""Other people's bags, made from the analytic episodes by writers and a serialiser that are not ours."""

from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property

import numpy as np
import pytest
from mcap import writer as mcap
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import synthetic
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode
from dogbench.scoring.score import score
from programs import ROOT, SAMPLE

WALL_NS = 1_750_000_000 * 10**9
RATE_HZ = 25
ODOMETRY, POSE, TF = "nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseStamped", "tf2_msgs/msg/TFMessage"
JOINTS, IMU, EVENT = "sensor_msgs/msg/JointState", "sensor_msgs/msg/Imu", "water_delivery/msg/EpisodeEvent"
OURS = SAMPLE / "episode_0000" / "episode_0000_0.mcap"


@cache
def store(ros1=False):
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    texts = {f"water_delivery/msg/{path.stem}": path.read_text() for path in (ROOT / "msg").glob("*.msg")}
    for name, text in {**texts, TF: "geometry_msgs/TransformStamped[] transforms"}.items():
        types.register(get_types_from_msg(text, name))
    return types


def _built(types, node, value):
    kind, detail = node
    if kind == Nodetype.NAME:
        fields = types.fielddefs[detail][1]
        given = value if isinstance(value, dict) else dict(zip(dict(fields), value or (), strict=False))
        return types.types[detail](*(_built(types, field, given.get(name)) for name, field in fields))
    if kind == Nodetype.BASE:
        return value if value is not None else "" if detail[0] == "string" else 0
    element, count = detail
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return np.array([0] * count if value is None else value, element[1][0])
    return [_built(types, element, item) for item in value or ()]


@dataclass(frozen=True)
class Message:
    """``content`` is bytes, or fields by name or in order; those left out are zero."""

    topic: str
    type: str
    log_ns: int
    content: object

    @cached_property
    def cdr(self):
        return self._serialised(store(), store().serialize_cdr)

    @cached_property
    def ros1(self):
        return self._serialised(store(True), store(True).serialize_ros1)

    def _serialised(self, types, serialise):
        if isinstance(self.content, bytes):
            return self.content
        return bytes(serialise(_built(types, (Nodetype.NAME, self.type), self.content), self.type))


def header(t_ns, frame=""):
    return {"stamp": divmod(int(t_ns), 10**9), "frame_id": frame}


def _messages(topic, type_name, t_ns, contents, frame=""):
    return [
        Message(topic, type_name, WALL_NS + t, {"header": header(WALL_NS + t, frame), **content})
        for t, content in zip(map(int, t_ns), contents, strict=True)
    ]


def _pairs(poses):
    return list(zip(poses.position_m.tolist(), poses.quat_xyzw.tolist(), strict=True))


def odometry(poses, topic="/odom"):
    return _messages(topic, ODOMETRY, poses.t_ns, ({"pose": {"pose": pair}} for pair in _pairs(poses)), poses.frame)


def pose_stamped(poses, topic):
    return _messages(topic, POSE, poses.t_ns, ({"pose": pair} for pair in _pairs(poses)), poses.frame)


def tf(poses, parent, child, topic="/tf"):
    links = _messages(topic, TF, poses.t_ns, ({"child_frame_id": child, "transform": p} for p in _pairs(poses)), parent)
    return [replace(link, content={"transforms": [link.content]}) for link in links]


def joint_states(joints, columns=None, topic="/joint_states"):
    columns = list(range(len(joints.names)) if columns is None else columns)
    names, fields = [joints.names[column] for column in columns], ("position", "velocity", "effort")
    rows = ({"name": names, **{f: getattr(joints, f)[row, columns] for f in fields}} for row in range(len(joints)))
    return _messages(topic, JOINTS, joints.t_ns, rows)


def imu(series, topic="/imu"):
    return _messages(topic, IMU, series.t_ns, ({"orientation": quat} for quat in series.quat_xyzw.tolist()))


def events(*happened):
    contents = ({"kind": event.kind, "cause": event.cause, "setup": event.setup} for event in happened)
    return _messages("/episode/events", EVENT, [event.t_ns for event in happened], contents)


def merged(*topics):
    return sorted((message for messages in topics for message in messages), key=lambda message: message.log_ns)


def only(messages, *topics):
    return [message for message in messages if message.topic in topics]


def but(messages, *topics):
    return [message for message in messages if message.topic not in topics]


def time_s(message):
    return (message.log_ns - WALL_NS) / 1e9


def restamped(messages, stamp, *topics, log=None):
    """``stamp`` and ``log`` map the true time since the start, in nanoseconds, to a new one."""

    def changed(message):
        t_ns, content = message.log_ns - WALL_NS, message.content
        content = content | {"header": header(stamp(t_ns), content["header"]["frame_id"])}
        return replace(message, content=content, log_ns=log(t_ns) if log else message.log_ns)

    return [changed(message) if not topics or message.topic in topics else message for message in messages]


def story(**changes):
    """A trotting delivery as a rig with no contact sensors and no events sees it."""
    trot = synthetic.trotting(synthetic.through(*synthetic.WALK))
    return synthetic.episode(**{"base": trot, "evidence": "gripper", "cause": None, "rate_hz": RATE_HZ, **changes})


def recorded(episode):
    bottle = pose_stamped(episode.bottles[0], "/mocap/bottle")
    return merged(odometry(episode.base), joint_states(episode.joints[0]), imu(episode.imu), bottle)


@cache
def delivery():
    return tuple(recorded(story()))


@cache
def ours():
    """The messages of the sample run's bag."""
    with rosbag2.Reader(OURS.parent) as reader:
        return tuple(Message(c.topic, c.msgtype, t_ns, bytes(data)) for c, t_ns, data in reader.messages())


@cache
def _definition(type_name, ros1=False):
    if type_name not in store(ros1).fielddefs:
        return "this is ] no definition <", "0" * 32
    return store(ros1).generate_msgdef(type_name, ros_version=1 if ros1 else 2)


def write_mcap(path, messages, definition=None, **options):
    """One bare file. ``definition`` maps a type to the text that is stored for it."""
    with path.open("wb") as file:
        writer, channels = mcap.Writer(file, **{"chunk_size": 50_000, **options}), {}
        writer.start("ros2")
        for message in messages:
            if (key := (message.topic, message.type)) not in channels:
                text = definition(message.type) if definition else _definition(message.type)[0]
                schema = writer.register_schema(message.type, "ros2msg", text.encode())
                channels[key] = writer.register_channel(message.topic, "cdr", schema)
            writer.add_message(channels[key], message.log_ns, message.cdr, message.log_ns)
        writer.finish()
    return path


def write_rosbag2(folder, messages, storage="SQLITE3", compression="NONE", version=9, silent=()):
    """``silent`` holds the name and type of topics with no messages."""
    writer = rosbag2.Writer(folder, version=version, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {
            (topic, kind): writer.add_connection(topic, kind, msgdef=_definition(kind)[0], rihs01="RIHS01_" + "0" * 64)
            for topic, kind in dict.fromkeys([*((m.topic, m.type) for m in messages), *silent])
        }
        for message in messages:
            writer.write(connections[message.topic, message.type], message.log_ns, message.cdr)
    return folder


def write_ros1(path, messages, compression=None):
    writer, connections = rosbag1.Writer(path), {}
    writer.chunk_threshold = 100_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        for message in messages:
            if message.topic not in connections:
                text, digest = _definition(message.type, ros1=True)
                connections[message.topic] = writer.add_connection(
                    message.topic, message.type, msgdef=text, md5sum=digest
                )
            writer.write(connections[message.topic], message.log_ns, message.ros1)
    return path


def write_split(folder, parts, suffix=".mcap"):
    """One file for each list of messages, and no metadata."""
    folder.mkdir()
    for number, messages in enumerate(parts):
        path = folder / f"part_{number}{suffix}"
        if suffix == ".db3":
            next(write_rosbag2(folder.parent / f"{folder.name}-{number}", messages).glob("*.db3")).rename(path)
        else:
            (write_mcap if suffix == ".mcap" else write_ros1)(path, messages)
    return folder


def in_scene(**overrides):
    return Overrides(scene=synthetic.setup().scene, robot=synthetic.setup().robot, **overrides)


def scored(path, **overrides):
    return score(read_episode(path, in_scene(**overrides)))


def figures(result):
    """All of a result that does not depend on how it was recorded."""
    return {"outcome": result.outcome, "score": result.score, **asdict(result.measures)}


def like(episode=None, **tolerance):
    """The figures of an episode that never was in a bag."""
    expected, tolerance = figures(score(episode or story())), tolerance or {"rel": 1e-9}
    return {name: pytest.approx(v, **tolerance) if isinstance(v, float) else v for name, v in expected.items()}


def says(result, words):
    return any(words in note for note in result.notes)
