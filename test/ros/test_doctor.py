"""``dogbench doctor`` beside a rehearsal. test/rig/test_checkup.py has each of its verdicts."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from geometry_msgs.msg import Twist
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from dogbench.rig.sport import Call
from dogbench.ros import qos
from programs import finish, start
from trial_day import Day

MISTAKEN = """
name: mistaken
based_on: rehearsal
topics: {bottle: words, imu: absent}
sensors: {color: eye}
legs: {kind: twist, command: latched, stand: stand, stop: missing}
"""


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    day = Day.rehearsing(tmp_path_factory.mktemp("day"))
    yield day
    day.end()


@pytest.fixture
def doctor(day, monkeypatch):
    def examined(*words):
        for name, value in day.environment.items():
            monkeypatch.setenv(name, value)
        process = start("doctor", "--scene", "lab", "--seconds", 2, "--json", *words, folder=day.folder)
        with ThreadPoolExecutor() as reader:  # the heartbeat must go on, and DDS may log more than a pipe holds
            ending = reader.submit(finish, process)
            day.until(ending.done, "the doctor end", 60)
        done = ending.result()
        report = json.loads(done.stdout)
        assert done.returncode == any(check["verdict"] == "failed" for check in report["checks"])
        return {check.pop("name"): check for check in report["checks"]}, report["metrics"]

    return examined


def failed(checks):
    """But for stalls, which a busy machine really has."""
    names = (name for name, check in checks.items() if check["verdict"] == "failed")
    return {name for name in names if not name.startswith(("rate", "clock"))}


def test_rehearsal_passes_and_its_armed_driver_is_not_disturbed(day, doctor):
    day.arm()
    day.wait(0.2)
    since_s = time.monotonic()
    checks, metrics = doctor("--profile", "rehearsal")
    assert not failed(checks), checks
    assert {"sport API", "bypass", "place bottle", "agent reference", "rate base", "clock arm"} < checks.keys()
    assert metrics["collision_safety"]["by"] == "referee" and len(metrics) == 8
    if day.status.gate == "armed":
        assert set(day.calls(since_s)) == {Call.Version} and not day.since("/joint_ctrl_single", since_s)
    else:
        assert any(sign in day.status.stop_reason for sign in ("held up", "no fresh", "frozen", "heartbeat"))


def test_mistakes_are_found_over_dds(day, doctor, monkeypatch):
    day.ask(day.desk.stop)
    node = day.node
    node.create_publisher(String, "/words", qos.STATUS)
    node.create_publisher(JointState, "/joint_ctrl_single", qos.STATUS)
    node.create_publisher(Clock, "/clock", qos.STATUS)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    day.watch(Twist, "/latched", latched)
    called = []
    node.create_service(Trigger, "/stand", lambda _, response: called.append(True) or response)
    eye = node.create_publisher(Image, "/eye", qos.VIEW)
    day.habits.append(lambda: eye.publish(Image()))
    day.inject("battery")
    (day.folder / "mistaken.yaml").write_text(MISTAKEN)
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(day.folder / "absent.xml"))

    checks, _ = doctor("--profile", "mistaken.yaml")
    expected = {
        "Fast DDS profiles": "cannot be read",
        "topic /words": "it is std_msgs/msg/String",
        "topic /absent": "nobody publishes",
        "command /latched": "transient-local",
        "service /missing": "nobody offers",
        "bypass": "/dogbench/operator publishes /joint_ctrl_single",
        "simulation": "/clock",
        "battery": "9%",
        "agent reference": "no bottle state",
    }
    if "fastrtps" not in checks["middleware"]["finding"]:
        del expected["Fast DDS profiles"]
    assert failed(checks) == expected.keys(), checks
    assert all(words in checks[name]["finding"] for name, words in expected.items()), checks
    assert checks["sensor color"]["verdict"] == checks["service /stand"]["verdict"] == "ok"
    assert not called and not day.since("/latched")
