"""An operator, and a witness on the robot's own topics, beside a running real-robot graph."""

import json
import os
import re
import signal
import threading
import time
from collections import defaultdict
from contextlib import contextmanager

import rclpy
from geometry_msgs.msg import Twist
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from unitree_api.msg import Request
from water_delivery.msg import EpisodeResult

from dogbench.episode.ruling import Ruling
from dogbench.rig.sport import Call
from dogbench.ros import qos
from dogbench.ros.desk import Desk
from dogbench.ros.tap import Tap
from programs import processes_in, start

STILL = (0.0, 0.0, 0.0)
NOTHING_HAPPENED = Ruling(("never_grasped",), (), 0)


@contextmanager
def _environment(values):
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class Day:
    """Everything happens inside ``until``. ``heard`` holds each watched topic's messages with their arrival times."""

    def __init__(self, process, folder, drives=False):
        self.process, self.folder, self.log = process, folder, []
        stream = process.stdout if "launch" in process.args else process.stderr
        line = next((line for line in stream if self.log.append(line) or "To join" in line), None)
        assert line, self.log
        self.reader = threading.Thread(target=self.log.extend, args=(stream,), daemon=True)
        self.reader.start()
        self.environment = dict(re.findall(r"(\w+)=(\w+)", line))
        self.context = rclpy.Context()
        with _environment(self.environment):
            rclpy.init(context=self.context)
            self.node = rclpy.create_node("operator", namespace="dogbench", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.replies, self.heard, self.taps = [], defaultdict(list), {}
        self.desk, self.attends = Desk(self.node, lambda _, *reply: self.replies.append(reply)), True
        self.faults = self.node.create_publisher(String, "emulator/fault", qos.STATUS)
        self.twist, self.sent_s, self.habits = None, 0.0, []
        if drives:
            kinds = {
                "cmd_vel": Twist,
                "arm/command": JointState,
                "gripper/command": Float64,
                "joint/command": JointState,
            }
            self.commands = {
                topic: self.node.create_publisher(kind, topic, qos.COMMAND) for topic, kind in kinds.items()
            }
        self.watch(Request, "/api/sport/request")
        self.watch(JointState, "/joint_ctrl_single")
        self.watch(EpisodeResult, "episode/result")

    @classmethod
    def rehearsing(cls, folder, *options, agent="none"):
        words = ["graph", "real", "--emulate", "--referee", "--agent", agent, "--out", "o", *options]
        return cls(start(*words, folder=folder), folder, drives=agent == "none" and "--observe" not in options)

    def watch(self, kind, topic, profile=qos.RECORDED):
        self.taps[topic] = Tap(self.node, kind, topic, profile)

    def attend(self):
        self.executor.spin_once(0.002)
        if self.attends:
            self.desk.attend()
        for topic, tap in self.taps.items():
            self.heard[topic] += [(time.monotonic(), message) for message in tap.drain()]
        if time.monotonic() - self.sent_s > 0.02:
            self.sent_s = time.monotonic()
            for habit in self.habits:
                habit()
            if self.twist:
                self.send_twist(*self.twist)

    def send_twist(self, *twist):
        message = Twist()
        message.linear.x, message.linear.y, message.angular.z = map(float, twist)
        self.commands["cmd_vel"].publish(message)

    def until(self, condition, what, patience_s=30):
        deadline = time.monotonic() + patience_s
        while not (found := condition()):
            status = self.status
            shown = status and (status.gate, status.phase, status.stop_reason, status.obstacles)
            assert time.monotonic() < deadline, f"never saw {what}: {shown}\n{''.join(self.log[-15:])}"
            self.attend()
        return found

    def wait(self, duration_s):
        until_s = time.monotonic() + duration_s
        self.until(lambda: time.monotonic() > until_s, "time pass", duration_s + 5)

    @property
    def status(self):
        return self.desk.status

    def shows(self, what, **fields):
        self.until(lambda: self.status and all(getattr(self.status, k) == v for k, v in fields.items()), what)

    def ask(self, call, *arguments):
        """Returns whether the service agreed, and its words."""
        count = len(self.replies)
        call(*arguments)
        self.until(lambda: len(self.replies) > count, "an answer")
        return self.replies[-1]

    def insist(self, call, *arguments):
        self.until(lambda: self.ask(call, *arguments)[0] or self.wait(0.1), f"{call.__name__} agreed to")

    def arm(self):
        self.shows("an offer", phase="offered", obstacles=[])
        # Again if the emulator, on a busy machine, was silent for too long while it rebuilt its world.
        self.until(lambda: self.status.gate == "armed" or (self.ask(self.desk.arm, True) and self.wait(0.1)), "arming")

    def go(self):
        self.insist(self.desk.go)
        self.shows("the trial start", phase="running")

    def begin(self, twist=None):
        """A trial under way, with the Go2 walking if it is given a twist or has an agent that does."""
        self.arm()
        self.insist(self.desk.stow)
        self.go()
        self.twist, since_s = twist, time.monotonic()
        self.until(lambda: any(map(any, self.moves(since_s))), "the dog told to walk")

    def close_trial(self, ruling=NOTHING_HAPPENED):
        """Returns the evaluator's result."""
        self.shows("the trial wait for its ruling", phase="ruling")
        count = len(self.heard["episode/result"])
        assert self.ask(self.desk.close_trial, ruling) == (True, "closed")
        self.until(lambda: len(self.heard["episode/result"]) > count, "the result")
        return json.loads(self.heard["episode/result"][-1][1].json)

    def since(self, topic, since_s=0.0):
        return [message for at_s, message in self.heard[topic] if at_s >= since_s]

    def calls(self, since_s=0.0):
        return [request.header.identity.api_id for request in self.since("/api/sport/request", since_s)]

    def moves(self, since_s=0.0):
        requests = (r for r in self.since("/api/sport/request", since_s) if r.header.identity.api_id == Call.Move)
        return [tuple(json.loads(request.parameter)[key] for key in "xyz") for request in requests]

    def stopped_at(self, since_s):
        """When the first StopMove since then was seen."""
        self.until(lambda: Call.StopMove in self.calls(since_s), "StopMove")
        stops = (at_s for at_s, r in self.heard["/api/sport/request"] if r.header.identity.api_id == Call.StopMove)
        return next(at_s for at_s in stops if at_s >= since_s)

    def assert_stopped_for_good(self, since_s):
        """A zero Move, then StopMove, and no motion after it although the commands go on."""
        stopped_s = self.stopped_at(since_s)
        self.wait(0.4)
        calls = self.calls(since_s)
        assert calls[calls.index(Call.StopMove) - 1] == Call.Move
        # The watchdog's stop may cross one last Move of the driver's, which then stops the dog itself.
        assert set(self.moves(stopped_s + 0.1)) <= {STILL}
        assert (self.moves()[-1], self.calls()[-1]) == (STILL, Call.StopMove)

    def inject(self, fault):
        self.until(self.faults.get_subscription_count, "the emulator")
        self.faults.publish(String(data=fault))

    def pid(self, node):
        return next(pid for pid, line in processes_in(self.folder).items() if f"dogbench.ros.{node} " in line)

    def signal(self, node, number):
        os.kill(self.pid(node), number)

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None, "the graph end")
        self.reader.join(5)
        return self.process.returncode

    def end(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.executor.shutdown()
            self.node.destroy_node()
            rclpy.shutdown(context=self.context)
