"""The graph as a user's own node sees it."""

import cmath
import json
import math
import re
from collections import defaultdict
from xml.etree import ElementTree

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState, LaserScan
from std_msgs.msg import Float64, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from water_delivery.msg import EpisodeProgress, EpisodeResult
from water_delivery.srv import MarkEvent, StopEpisode

from dogbench.bags.reading import read_episode
from dogbench.ros import qos
from dogbench.task.scene import Scene
from programs import as_json, finish, saved, short_scene, wait_for


class User:
    def __init__(self, process, monkeypatch):
        stream = process.stdout if "launch" in process.args else process.stderr
        line = next(line for line in stream if "To join" in line)
        for name, value in re.findall(r"(\w+)=(\w+)", line):
            monkeypatch.setenv(name, value)
        self.context = rclpy.Context()
        rclpy.init(context=self.context)
        self.node = rclpy.create_node("user", namespace="dog", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)

    def listen(self, kind, topic, profile=qos.RECORDED):
        self.node.create_subscription(kind, topic, self.heard[topic].append, profile)

    def until(self, condition, what, doing=lambda: None):
        def look():
            doing()
            for _ in range(30):
                self.executor.spin_once(0)
            return condition()

        return wait_for(look, what)

    def call(self, kind, name, /, **fields):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready, name)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done, f"an answer from {name}")
        return future.result()


@pytest.fixture
def join(monkeypatch):
    users = []

    def begin(process):
        users.append(User(process, monkeypatch))
        return users[-1]

    yield begin
    for user in users:
        user.node.destroy_node()
        user.context.shutdown()


def test_users_own_node_drives_marks_and_stops(start_graph, join, tmp_path):
    process = start_graph(agent="none", episodes=2, namespace="dog", out="o")
    user = join(process)
    heard = user.heard
    for kind, topic in [(Odometry, "truth/odom"), (JointState, "joint_states"), (TFMessage, "tf"), (Clock, "/clock")]:
        user.listen(kind, topic)
    user.listen(DiagnosticArray, "/diagnostics")
    user.listen(EpisodeProgress, "episode/progress")
    latched = {
        "episode/setup": String,
        "robot_description": String,
        "scene/markers": MarkerArray,
        "tf_static": TFMessage,
    }
    for topic, kind in (latched | {"episode/result": EpisodeResult}).items():
        user.listen(kind, topic, qos.LATCHED)
    outputs = {"cmd_vel": Twist, "arm/command": JointState, "gripper/command": Float64}
    velocity, arm, gripper = (user.node.create_publisher(kind, topic, 10) for topic, kind in outputs.items())

    def drive():
        twist = Twist()
        twist.linear.x = 0.4
        velocity.publish(twist)
        arm.publish(JointState(name=["arm_yaw"], position=[0.5]))
        gripper.publish(Float64(data=0.05))

    def walked():
        ends = [message.pose.pose.position for message in heard["truth/odom"][:1] + heard["truth/odom"][-1:]]
        return math.dist(*((end.x, end.y) for end in ends)) if ends else 0

    user.until(lambda: walked() > 0.5 and heard["joint_states"], "the dog walk", drive)
    joints = dict(zip(heard["joint_states"][-1].name, heard["joint_states"][-1].position, strict=True))
    assert (joints["arm_yaw"], joints["finger_left"]) == pytest.approx((0.5, 0.025), abs=0.01)
    user.until(lambda: abs(heard["truth/odom"][-1].twist.twist.linear.x) < 0.002, "it halt when cmd_vel goes silent")

    user.until(lambda: all(heard[topic] for topic in (*latched, "tf")), "what RViz needs")
    assert json.loads(heard["episode/setup"][0].data)["scene"]["scene_id"] == "water_delivery_001"
    links = {link.get("name") for link in ElementTree.fromstring(heard["robot_description"][0].data).iter("link")}
    parents = {
        t.child_frame_id: t.header.frame_id for t in (*heard["tf"][-1].transforms, *heard["tf_static"][0].transforms)
    }
    assert links <= parents.keys()
    assert (parents["base_link"], parents["odom"]) == ("odom", "map")
    assert {marker.header.frame_id for marker in heard["scene/markers"][0].markers} == {"map", "bottle"}

    def rates():
        statuses = [status for report in heard["/diagnostics"] for status in report.status if "odom" in status.name]
        assert all(status.level == DiagnosticStatus.OK for status in statuses)
        return [pair.value for status in statuses for pair in status.values if pair.key == "rate_hz"]

    user.until(lambda: "50.0" in rates(), "the odometry's health")
    user.until(lambda: any(p.stage == "fetching" and p.elapsed_s > 0 for p in heard["episode/progress"]), "progress")

    assert "did you mean 'fell'" in user.call(MarkEvent, "episode/mark", kind="fel").message
    assert not user.call(MarkEvent, "episode/mark", kind="lie_down").success
    assert not user.call(StopEpisode, "episode/stop", cause="harness_error").success
    assert user.call(MarkEvent, "episode/mark", kind="no_collision", detail="干净").success
    assert user.call(StopEpisode, "episode/stop", detail="enough").success
    (live,) = user.until(lambda: heard["episode/result"], "the result")
    nan = Twist()
    nan.linear.x = math.nan
    user.until(lambda: process.poll() is not None, "the graph exit", lambda: velocity.publish(nan))

    assert finish(process).returncode == 0
    first, second = saved(tmp_path / "o")["episodes"]
    assert json.loads(live.json) | {"bag": "episode_0000"} == first
    assert (live.outcome, "enough" in live.reason, first["agent"]) == ("stopped", True, "none")
    assert (second["outcome"], "NaN" in second["reason"]) == ("agent_error", True)
    assert read_episode(tmp_path / "o" / "episode_0000").marks("no_collision")[0].detail == "干净"
    times = [(message.clock.sec, message.clock.nanosec) for message in heard["/clock"]]
    assert times == sorted(set(times))


def test_stray_commands_change_nothing_in_lockstep(start_graph, join, tmp_path):
    process = start_graph(namespace="dog", out="o")
    user, twist = join(process), Twist()
    twist.angular.z, velocity = 1.0, user.node.create_publisher(Twist, "cmd_vel", 10)
    user.until(lambda: process.poll() is not None, "the graph exit", lambda: velocity.publish(twist))
    assert saved(tmp_path / "o") == as_json("run", folder=tmp_path)


def test_episode_waits_for_the_users_nodes(start_graph, tmp_path):
    process = start_graph(agent="none", out="o")
    stream = process.stdout if "launch" in process.args else process.stderr
    assert any("waiting for your nodes" in line for line in stream)
    assert [path.name for path in (tmp_path / "o").iterdir()] == ["result.json"]


def test_python_agent_also_runs_in_real_time(start_graph, tmp_path):
    assert finish(start_graph(realtime=True, scene=short_scene(tmp_path, 3), out="o")).returncode == 0
    (episode,) = saved(tmp_path / "o")["episodes"]
    assert (episode["outcome"], episode["measures"]["path_length_m"] > 0.3) == ("timeout", True)


def test_onboard_sensors_are_standard_messages_that_agree_with_tf(start_graph, join, tmp_path):
    process = start_graph(agent="none", track="onboard", namespace="dog", conditions="sensor_noise=0", episodes=9)
    user = join(process)
    images = {f"camera/{kind}/image_raw": Image for kind in ("color", "depth")}
    topics = {"scan": LaserScan, **images, "camera/depth/camera_info": CameraInfo, "odom": Odometry, "tf": TFMessage}
    for topic, kind in topics.items():
        user.listen(kind, topic)
    for topic, kind in {"tf_static": TFMessage, "episode/map": String}.items():
        user.listen(kind, topic, qos.LATCHED)
    user.until(lambda: user.heard["odom"], "an episode")
    user.call(StopEpisode, "episode/stop")  # this one may have begun before all were subscribed
    user.until(lambda: len(user.heard["episode/map"]) > 1 and all(user.heard[t] for t in topics), "every sensor")
    user.until(lambda: user.heard["scan"][-1].header.stamp.sec > user.heard["odom"][0].header.stamp.sec + 3, "the next")
    scan, color, depth, info, odometry, tf = (user.heard[topic][-1] for topic in topics)
    parents = {t.child_frame_id: t.header.frame_id for t in (*tf.transforms, *user.heard["tf_static"][0].transforms)}
    assert (parents[scan.header.frame_id], parents[depth.header.frame_id]) == ("base_link", "hand")
    assert ("map" in parents.values(), odometry.header.frame_id) == (False, "odom")
    assert math.hypot(odometry.pose.pose.position.x, odometry.pose.pose.position.y) < 0.1
    assert (color.encoding, depth.encoding, len(depth.data)) == ("rgb8", "32FC1", 4 * info.width * info.height)

    # Each beam that hits something ends at one of the map's tables, to within the map's error.
    tables = Scene.model_validate_json(user.heard["episode/map"][-1].data).obstacles.values()
    hits = [cmath.rect(r, scan.angle_min + n * scan.angle_increment) for n, r in enumerate(scan.ranges) if r < math.inf]
    assert len(hits) > 20
    assert all(any(table.covers(hit.real, hit.imag, 0.45) for table in tables) for hit in hits)
