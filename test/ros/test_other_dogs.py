"""The gate in front of dogs that have a ROS 2 driver of their own. The test plays that driver."""

import os
import time

import pytest
from champ_msgs.msg import ContactsStamped
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState, Image, Imu, JointState
from spot_msgs.msg import FootState, FootStateArray
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from water_delivery.msg import Contacts

from dogbench.ros import qos
from dogbench.ros.graph import on_this_host
from dogbench.ros.node import to_stamp
from dogbench.task.profile import load_profile
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS, load_robot
from programs import spawn
from trial_day import Day

# A graph for a real robot refuses the simulations' domains. This one is the test's own, and stays on this host.
DOMAIN = {"ROS_DOMAIN_ID": str(60 + os.getpid() % 20), **on_this_host()}
STOWED = load_robot("reference").arm.stowed_rad
WITH_AN_ARM = """
name: ours
based_on: generic
sensors: {battery: battery_state}
joint_names:
  {j1: arm_yaw, j2: arm_shoulder, j3: arm_elbow, j4: arm_forearm_roll, j5: arm_wrist_pitch, j6: arm_wrist_roll}
reversed_joints: [arm_yaw]
joint_offsets_rad: {arm_yaw: 0.5}
arm: {kind: trajectory, command: arm_controller/joint_trajectory}
gripper: {joint: knuckle, closed: 0.8, open: 0.0, opening_m: 0.14, command: gripper_controller/joint_trajectory}
"""


class Dog:
    def __init__(self, day, profile):
        self.day, self.profile, self.served, self.publishers = day, profile, [], {}
        theirs = {ours: name for name, ours in profile.joint_names.items()}
        self.angles = {theirs.get(name, name): 0.1 for name in LEG_JOINTS}
        if profile.arm:
            for name, angle in zip(ARM_JOINTS, STOWED, strict=True):
                sign = -1 if name in profile.reversed_joints else 1
                self.angles[theirs[name]] = sign * (angle - profile.joint_offsets_rad.get(name, 0))
            self.angles[profile.gripper.joint] = profile.gripper.open
        for name in ("stand", "stop", "open_gripper", "close_gripper"):
            serve = lambda _, reply, name=name: self.served.append(name) or Trigger.Response(success=True)  # noqa: E731
            day.node.create_service(Trigger, f"/{name}", serve)
        day.watch(Twist, "/cmd_vel", qos.FROM_ROBOT)
        day.habits.append(self.report)

    def say(self, topic, message):
        if topic not in self.publishers:
            self.publishers[topic] = self.day.node.create_publisher(type(message), f"/{topic}", qos.NEWEST)
        if hasattr(message, "header"):
            message.header.stamp = to_stamp(time.monotonic_ns())  # as a Lite3 does
        self.publishers[topic].publish(message)

    def report(self):
        topics, odometry = self.profile.topics, Odometry()
        odometry.pose.pose.position.x = 40 + time.monotonic() % 1 / 1000
        self.say(topics["base"], odometry)
        self.say(topics["joints"], JointState(name=list(self.angles), position=list(self.angles.values())))
        self.say("imu/data", Imu())
        self.say("status/feet", FootStateArray(states=[FootState(contact=state) for state in (1, 2, 2, 1)]))
        self.say("foot_contacts", ContactsStamped(contacts=[True, False, False, True]))
        self.say("battery_state", BatteryState(percentage=0.25))
        self.say("camera/color/image_raw", Image(width=2, height=1, data=b"hi"))


@pytest.fixture
def rig(tmp_path, monkeypatch):
    days = []

    def begin(profile, *options):
        for name, value in DOMAIN.items():
            monkeypatch.setenv(name, value)
        words = ["--profile", profile, "--robot", "reference", "--agent", "none", "--out", "o", *options]
        days.append(Day(spawn(["dogbench", "graph", "real", *words], tmp_path), tmp_path, drives=True))
        return days[-1], Dog(days[-1], load_profile(profile))

    yield begin
    for day in days:
        day.end()


def twists(day, since_s=0.0):
    return [(twist.linear.x, twist.angular.z) for twist in day.since("/cmd_vel", since_s)]


def walk(day):
    day.arm()
    assert not twists(day)
    day.go()
    day.twist = (3.0, 0.0, 1.0)
    day.until(lambda: twists(day)[-1:] == [(0.6, 0.2)], "the clamped twist")


def stop_by_silence(day):
    day.twist = None
    day.shows("the gate closed", gate="disarmed")
    day.twist, since_s = (0.3, 0, 0), time.monotonic()
    result = day.close_trial()
    assert (set(twists(day, since_s + 0.05)), result["outcome"], result["source"]) == ({(0, 0)}, "agent_error", "real")


@pytest.mark.parametrize("name", ["spot", "lite3", "champ"])
def test_shipped_profile_walks_and_stops_through_the_gate(rig, name):
    day, dog = rig(name, "--scene", "basic")
    day.watch(JointState, "joint_states"), day.watch(Contacts, "contacts"), day.watch(JointState, "/arm_joint_commands")
    walk(day)
    assert set(LEG_JOINTS) <= set(day.since("joint_states")[-1].name)
    assert abs(day.since("joint_states")[-1].header.stamp.sec - time.time()) < 2
    if name != "lite3":
        assert [impulse > 0 for impulse in day.since("contacts")[-1].foot_impulse_n_s] == [True, False, False, True]
    if name == "spot":
        day.commands["gripper/command"].publish(Float64(data=0.0))
        day.until(lambda: "close_gripper" in dog.served and day.since("/arm_joint_commands"), "the gripper close")
        day.wait(0.3)
        assert [list(command.position) for command in day.since("/arm_joint_commands")] == [pytest.approx(STOWED)]
    stop_by_silence(day)
    assert dog.served == (["stand", "close_gripper", "stop"] if name == "spot" else [])


def test_trajectory_arm_camera_and_battery_need_only_a_profile(rig, tmp_path):
    (tmp_path / "ours.yaml").write_text(WITH_AN_ARM)
    day, _ = rig(tmp_path / "ours.yaml", "--scene", "basic")
    arm, jaws = "/arm_controller/joint_trajectory", "/gripper_controller/joint_trajectory"
    day.watch(JointTrajectory, arm), day.watch(JointTrajectory, jaws)
    day.watch(Image, "camera/color/image_raw"), day.watch(DiagnosticArray, "/diagnostics")
    walk(day)
    day.commands["arm/command"].publish(JointState(name=["arm_yaw"], position=[0.2]))
    day.commands["gripper/command"].publish(Float64(data=0.035))
    day.until(lambda: [t for t in day.since(arm) if t.points[0].positions[0] == pytest.approx(0.3)], "the arm's goal")
    stop_by_silence(day)
    held, grip = day.since(arm)[-1], day.since(jaws)[-1]
    assert (held.joint_names[0], held.points[0].positions[0]) == ("j1", 0.5)
    assert (grip.joint_names, grip.points[0].positions[0]) == (["knuckle"], pytest.approx(0.6))
    image = day.since("camera/color/image_raw")[-1]
    assert (bytes(image.data), abs(image.header.stamp.sec - time.time()) < 3) == (b"hi", True)
    statuses = {status.name: status for array in day.since("/diagnostics") for status in array.status}
    assert (statuses["dogbench: battery"].message, statuses["dogbench: battery"].level) == (
        "25%",
        DiagnosticStatus.WARN,
    )


def test_without_a_scene_the_state_is_shown_and_nothing_can_be_armed(rig, tmp_path):
    day, _ = rig("champ")
    day.watch(Odometry, "odom")
    day.until(lambda: day.since("odom") and day.status and len(day.status.obstacles) == 1, "the state")
    assert day.ask(day.desk.arm, True) == (False, "no scene was given, so there are no bounds; launch with scene:=")
    assert not (tmp_path / "o").exists()
