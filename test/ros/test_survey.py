"""``dogbench survey`` through a pipe, against a tracker and a dog that this test plays."""

import math
import re
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu

from dogbench.bags.definitions import type_of
from dogbench.bags.packer import Packer, header, stamp_bytes
from dogbench.rig.survey import steps
from dogbench.ros import qos
from dogbench.ros.graph import isolating_environment
from dogbench.task.profile import load_profile
from dogbench.task.scene import load_scene
from dogbench.task.task import load_task
from surveyed import TRUNK_M, Lab, flat, pose

# With an earlier survey's results, which must not bend this one.
PROFILE = """
name: mine
robot: go2_piper
topics: {base: dog, bottle: bottle, imu: imu}
sensors: {odometry: odom}
legs: {kind: unitree, command: request}
frames: {tracker: {position: [3, 0, 0], yaw: 1}}
markers: {bottle: {position: [0, 0, 0.3]}}
"""
STEPS = steps.tracked_steps(load_scene("lab"), tracks_dog=True, has_odometry=True)


class Stage(threading.Thread):
    """``bodies`` has, by role, what gives its pose in the scene."""

    def __init__(self, lab):
        super().__init__(daemon=True)
        self.lab, self.is_over, self.context = lab, False, rclpy.Context()
        self.bodies = {"bottle": lambda: flat(1, 1, 1), "base": lambda: flat(0, 0, TRUNK_M)}
        rclpy.init(context=self.context)
        self.node = rclpy.create_node("stage", context=self.context)
        kinds = {"bottle": PoseStamped, "dog": PoseStamped, "odom": Odometry, "imu": Imu}
        self.outputs = {topic: self.node.create_publisher(kind, topic, qos.FROM_ROBOT) for topic, kind in kinds.items()}

    def run(self):
        tracked = Packer(type_of("bottle"), {"header": header(0, "tracker")}, ["pose"])
        odometry = Packer(type_of("base"), {"header": header(0, "odom")}, ["pose.pose"])
        imu = Packer(type_of("imu"), {}, ["orientation"])
        while not self.is_over:
            stamp, trunk = stamp_bytes(time.monotonic_ns()), self.bodies["base"]()
            for topic, role in (("bottle", "bottle"), ("dog", "base")):
                position, quat = self.lab.seen(role, self.bodies[role]())
                position += np.random.default_rng().normal(0, 0.0002, 3)
                self.outputs[topic].publish(tracked(stamp, [*position, *quat]))
            self.outputs["odom"].publish(odometry(stamp, self.lab.felt(trunk)))
            self.outputs["imu"].publish(imu(stamp, self.lab.felt(trunk)[3:]))
            time.sleep(0.015)


@pytest.fixture
def stage(monkeypatch, tmp_path):
    for name, value in isolating_environment(None).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "mine.yaml").write_text(PROFILE)
    stage = Stage(Lab(seed=1, tracker=pose((1, 2, 3), (-math.pi / 2 + 0.01, 0, 0))))
    stage.start()
    yield stage
    stage.is_over = True
    stage.join()
    stage.node.destroy_node()
    rclpy.shutdown(context=stage.context)


def survey(folder, answer, profile="mine.yaml"):
    """``answer`` gives what is typed at a question. Returns the exit status and all that was printed."""
    words = ["survey", "--profile", profile, "--scene", "lab", "--out", "room", "--seconds", "0.5"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    said = []
    with subprocess.Popen([sys.executable, "-m", "dogbench", *words], cwd=folder, text=True, **pipes) as process:
        try:
            for line in process.stdout:
                said.append(line)
                assert len(said) < 200, "".join(said)
                if re.match(r"\[\d+/|Type `redo|Press Enter", line):
                    print(answer(line, "".join(said)), file=process.stdin, flush=True)
            return process.wait(30), "".join(said)
        finally:
            process.kill()


def test_operator_who_makes_mistakes_and_takes_a_break_gets_the_room(stage, tmp_path):
    lab = stage.lab

    def operator(question, said):
        if not (number := re.match(r"\[(\d+)/", question)):
            return "redo 9" if question.startswith("Type") else ""
        step = STEPS[int(number[1]) - 1]
        is_first_sitting = "Going on" not in said
        if is_first_sitting and step is STEPS[9]:
            return "quit"
        place = lab.truth[step.key]
        if is_first_sitting and step is STEPS[8]:
            place = flat(0.06, 0) @ place
        stage.bodies[step.body] = lambda: place
        if is_first_sitting and "is moving" not in said:
            stage.bodies[step.body] = lambda: flat(0.2 * (time.monotonic() % 10), 0) @ place
        time.sleep(0.1)
        return ""

    status, said = survey(tmp_path, operator)
    assert status == 2 and "is moving" in said and "same command" in said, said
    status, said = survey(tmp_path, operator)
    assert status == 0 and "Going on from the 9 points" in said and "not a rectangle" in said, said
    lab.assert_is(load_task(tmp_path / "room" / "scene.yaml", "go2_piper").scene, 0.002)
    worst_m, worst_deg = lab.errors(load_profile(tmp_path / "room" / "profile.yaml"))
    assert worst_m < 0.002 and worst_deg < 0.2


def test_silent_tracker_is_named_before_any_step(stage, tmp_path):
    (tmp_path / "other.yaml").write_text(PROFILE.replace("bottle: bottle", "bottle: flask"))
    status, said = survey(tmp_path, lambda *_: "quit", "other.yaml")
    assert status == 2 and "no bottle pose comes on /flask: nobody publishes it" in said
    assert not (tmp_path / "room").exists()
