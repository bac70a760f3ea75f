"""The real-robot graph with Unitree's own Python SDK as the robot. It checks the wire, not the firmware."""

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from threading import Thread
from time import monotonic, monotonic_ns, time_ns

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu, JointState

from dogbench.bags.reading import read_episode
from dogbench.episode.ruling import Ruling
from dogbench.ros import qos
from dogbench.ros.desk import Desk
from dogbench.ros.node import from_stamp
from dogbench.ros.tap import Tap
from dogbench.runs.folder import bags_in
from dogbench.task.robot import LEG_JOINTS
from peers.unitree_network import DOMAIN, require_loopback_only

PEER = Path(__file__).parent / "peers" / "unitree_robot.py"
# No two are alike, so that any swap shows. Serial numbers travel in one joint's effort and in the position's x, and a
# SportModeState's length in its y.
KNOWN = {
    "motors": {name: (0.1 + n / 16, -1 - n / 8, 3 + n / 4, 31 + n) for n, name in enumerate(LEG_JOINTS)},
    "counting_joint": LEG_JOINTS[-1],
    "orientation": {"x": 0.02, "y": -0.05, "z": 0.3, "w": math.sqrt(1 - 0.02**2 - 0.05**2 - 0.3**2)},
    "angular_velocity": (0.01, -0.02, 0.03),
    "linear_acceleration": (0.4, -0.5, 9.7),
    "battery_percent": 83,
    "step_m": 2**-16,
    "height_m": 0.31,
    "twist": (0.0, 0.0, 0.3),  # stop_test's
}
LISTENING_S, WALKING_S, PATIENCE_S = 3.0, 2.0, 30.0
LEAST_SHARE = 0.99  # the driver listens best-effort
STOP = ["zero Move", "StopMove"]


class CheckError(Exception):
    pass


def require(holds, claim):
    if not holds:
        raise CheckError(claim)


def show(holds, finding):
    require(holds, finding)
    print(f"ok  {finding}", flush=True)


def end(process):
    with suppress(subprocess.TimeoutExpired):
        process.wait(15)
    process.kill()
    process.wait()


class Peer:
    def __init__(self, process):
        self.events, self._process = [], process
        Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self._process.stdout:
            self.events.append(json.loads(line))

    def told(self, key):
        return [event for event in self.events if key in event]

    def send(self, order):
        print(json.dumps(order), file=self._process.stdin, flush=True)

    def close(self):
        self._process.stdin.close()
        end(self._process)


class Bench:
    """The processes of both sides, and the operator, whose heartbeat goes on through every wait."""

    def __init__(self, stack, python, folder):
        self._stack, self._python, self.out, self.log = stack, python, folder / "trials", folder / "log"
        self._log = stack.enter_context(self.log.open("a"))
        self.node, self._replies = rclpy.create_node("vendor_sdk", namespace="dogbench"), []
        self.desk = Desk(self.node, lambda *reply: self._replies.append(reply))

    def start_peer(self, role):
        # ROS's libraries may include another Cyclone DDS.
        env = {key: value for key, value in os.environ.items() if not key.startswith(("LD_", "PYTHON"))}
        command, pipe = [self._python, PEER, role, json.dumps(KNOWN)], subprocess.PIPE
        peer = Peer(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, env=env, text=True))
        self._stack.callback(peer.close)
        return peer

    def start_graph(self):
        options = ["--profile=go2", "--scene=lab", "--agent=stop_test", "--episodes=2", f"--out={self.out}"]
        command = [sys.executable, "-m", "dogbench", "graph", "real", *options]
        graph = subprocess.Popen(command, stdout=self._log, stderr=self._log)
        self._stack.callback(end, graph)
        self._stack.callback(graph.send_signal, signal.SIGINT)
        return graph

    def until(self, find, what):
        deadline_s = monotonic() + PATIENCE_S
        while not (found := find()):
            if monotonic() > deadline_s:
                status = self.desk.status
                said = status and [status.gate, status.phase, status.stop_reason, *status.obstacles]
                raise CheckError(f"waited {PATIENCE_S:g} s for {what}; the driver says {said or 'nothing'}")
            rclpy.spin_once(self.node, timeout_sec=0.01)
            self.desk.attend()
        return found

    def until_status(self, holds, what):
        return self.until(lambda: self.desk.status and holds(self.desk.status) and self.desk.status, what)

    def pause(self, duration_s):
        end_s = monotonic() + duration_s
        self.until(lambda: monotonic() > end_s, "time to pass")

    def order(self, peer, **order):
        answered = len(peer.told("done_ns"))
        peer.send(order)
        return self.until(lambda: peer.told("done_ns")[answered:], "the SDK's side")[0]

    def press(self, key, *arguments):
        key(*arguments)
        name, agreed, words = self.until(lambda: self._replies and self._replies.pop(), "a service")
        require(agreed, f"{name} refused: {words}")

    def arm(self):
        self.until_status(lambda status: status.gate == "disarmed" and not status.obstacles, "leave to arm")
        self.press(self.desk.arm)

    def walk(self):
        self.arm()
        self.until_status(lambda s: (s.gate, s.phase) == ("armed", "offered") and not s.obstacles, "leave to start")
        self.press(self.desk.go)
        self.until_status(lambda status: status.phase == "running", "the trial")
        self.pause(WALKING_S)
        require(self.desk.status.phase == "running", f"the trial ended by itself: {self.desk.status.ending}")

    def listen(self, peer, stream, kinds):
        """The serial numbers that the peer sent meanwhile, its rate, and what came on each topic."""
        taps = [Tap(self.node, kind, topic, qos.RECORDED, raw=True) for topic, kind in kinds.items()]
        for topic, tap in zip(kinds, taps, strict=True):
            self.until(tap.drain, f"a message on {topic}")
        # On a busy computer the peer falls behind while the graph starts, and then hurries.
        self.until(lambda: self.order(peer)[stream]["late_s"] < 0.02, "the SDK's side to keep its rate")
        first = self.order(peer)
        self.pause(LISTENING_S)
        last = self.order(peer)
        self.pause(0.3)
        heard = []
        for tap, kind in zip(taps, kinds.values(), strict=True):
            heard.append([deserialize_message(data, kind) for data in tap.drain()])
            tap.close()  # the driver would take it for the recorder
        sent = range(first[stream]["sent"], last[stream]["sent"])
        return sent, len(sent) * 1e9 / (last["done_ns"] - first["done_ns"]), *heard


def agree(values, known):
    return np.allclose(values, known, rtol=0, atol=1e-6)


def parts(vector, axes="xyz"):
    return [getattr(vector, axis) for axis in axes]


def is_known_turn(quaternion):
    return agree(parts(quaternion, KNOWN["orientation"]), list(KNOWN["orientation"].values()))


def require_our_clock(messages):
    age_s = (time_ns() - from_stamp(messages[-1].header.stamp)) / 1e9
    require(0 < age_s < LISTENING_S, f"the robot's clock is not mapped to ours: the last stamp is {age_s:.1f} s old")


def check_low_state(bench, robot):
    sent, rate_hz, joints, imus = bench.listen(robot, "low", {"joint_states": JointState, "imu/data": Imu})
    serials = set()
    for message in joints:
        require(sorted(message.name) == sorted(KNOWN["motors"]), f"the joints are {message.name}")
        for name, *values in zip(message.name, message.position, message.velocity, message.effort, strict=True):
            if name == KNOWN["counting_joint"]:
                serials.add(round(values.pop()))
            require(agree(values, KNOWN["motors"][name][: len(values)]), f"{name} reads {values}")
    came, size = len(serials.intersection(sent)), bench.order(robot)["low"]["bytes"]
    show(
        came >= LEAST_SHARE * len(sent) and abs(rate_hz - 500) < 25,
        f"LowState, {size} bytes at {rate_hz:.0f} Hz: {came} of {len(sent)} on joint_states, each joint by its name",
    )
    require_our_clock(joints)
    for imu in imus:
        vectors = (agree(parts(getattr(imu, key)), KNOWN[key]) for key in ("angular_velocity", "linear_acceleration"))
        require(is_known_turn(imu.orientation) and all(vectors), f"the IMU reads {imu}")
    show(imus, f"{len(imus)} on imu/data, which is thinned: quaternion, gyroscope and accelerometer in order")


def check_sport_state(bench, peer, size):
    bench.order(peer, sport=True)
    sent, rate_hz, odometry = bench.listen(peer, "sport", {"odom": Odometry})
    poses = [message.pose.pose for message in odometry]
    poses = [pose for pose in poses if round(pose.position.y / KNOWN["step_m"]) == size]
    for pose in poses:
        require(is_known_turn(pose.orientation) and agree(pose.position.z, KNOWN["height_m"]), f"the pose is {pose}")
    came = len({round(pose.position.x / KNOWN["step_m"]) for pose in poses}.intersection(sent))
    show(
        came and came >= LEAST_SHARE * len(sent),
        f"SportModeState, {size} bytes at {rate_hz:.0f} Hz: {came} of {len(sent)} on odom",
    )
    require_our_clock(odometry)


def check_diagnostics(bench):
    tap = Tap(bench.node, DiagnosticArray, "/diagnostics", qos.STATUS)
    figures = {}

    def has_both():
        for status in (status for message in tap.drain() for status in message.status):
            figures[status.name.removeprefix("dogbench: ")] = {pair.key: pair.value for pair in status.values}
        return {"battery", "motors"} <= figures.keys()

    bench.until(has_both, "the battery and the motors on /diagnostics")
    tap.close()
    percent, motors_c = float(figures["battery"]["percent"]), {k: float(v) for k, v in figures["motors"].items()}
    show(
        percent == KNOWN["battery_percent"] and motors_c == {name: own[-1] for name, own in KNOWN["motors"].items()},
        f"/diagnostics: the battery at {percent:g}%, and {len(motors_c)} motors' temperatures by name",
    )


def name_of(call):
    is_zero = call["call"] == "Move" and call["parsed"] == dict.fromkeys("xyz", 0)
    return "zero Move" if is_zero else call["call"]


def calls_since(robot, since_ns):
    """Both the driver and the SDK take a request's id from the steady clock, so it says when one was sent."""
    return [call for call in robot.told("call") if call["request"]["header"]["identity"]["id"] > since_ns]


def sdk_calls(bench, robot, model):
    began_ns, client = monotonic_ns(), bench.start_peer(model)
    codes = bench.until(lambda: client.told("codes"), f"the SDK's {model} client")[0]["codes"]
    require(not any(codes), f"the SDK's own {model} client got the codes {codes}")
    bench.until(lambda: len(calls_since(robot, began_ns)) == len(codes), f"the {model} client's requests")
    client.close()
    return calls_since(robot, began_ns)


def check_refusals(bench, robot):
    for order, words in (
        ({"codes": {"StandUp": 4205}}, ("StandUp failed with code 4205", "sport mode")),
        ({"deaf": True}, ("StandUp had no answer", "StopMove had no answer")),
    ):
        bench.order(robot, **order)
        bench.arm()
        status = bench.until_status(lambda s, words=words: all(word in s.stop_reason for word in words), words[0])
        show(status.gate == "disarmed", f"{status.gate}: {status.stop_reason}")
        bench.order(robot, codes={}, deaf=False)


def stop_after(bench, robot, since_ns):
    """Milliseconds until the server had the zero Move and StopMove, after which nothing else may come."""
    bench.until(lambda: "StopMove" in map(name_of, calls_since(robot, since_ns)), "StopMove")
    bench.pause(0.5)
    calls = calls_since(robot, since_ns)
    names = list(map(name_of, calls))
    at = names.index("StopMove")
    require(names[at - 1 : at + 1] == STOP and set(names[at:]) <= set(STOP), f"the stop was {names}")
    return (calls[at]["heard_ns"] - since_ns) / 1e6


def check_trial(bench, robot):
    bench.until_status(lambda status: not status.obstacles, "the last stop to be confirmed")
    began_ns = monotonic_ns()
    bench.order(robot, remote={})  # at rest, it must hinder nothing
    bench.walk()
    delay_ms = stop_after(bench, robot, bench.order(robot, remote={"ly": 0.6})["done_ns"])
    calls = calls_since(robot, began_ns)
    runs = [(name, len(list(run))) for name, run in groupby(map(name_of, calls))]
    # The dog is told to stand still until the agent's first action.
    order = [name for name, _ in runs if name != "zero Move"]
    show(
        order == ["StandUp", "BalanceStand", "Move", "StopMove"],
        "armed by the SDK's responses; its server had " + ", ".join(f"{number} {name}" for name, number in runs),
    )
    status = bench.until_status(lambda status: status.phase == "ruling", "the trial to end")
    show(
        status.gate == "disarmed" and "remote" in status.stop_reason,
        f"WirelessController: StopMove came in {delay_ms:.0f} ms; {status.gate}: {status.stop_reason}",
    )
    bench.press(bench.desk.close_trial, Ruling(outcomes=("never_grasped",), collisions_n_s=(), falls=0))
    return calls


def check_kill(bench, robot, graph):
    bench.walk()
    driver = int(subprocess.check_output(["pgrep", "--parent", str(graph.pid), "--full", "dogbench.ros.dog_driver"]))
    # The graph would shut the watchdog down, which stops the dog too. The watchdog must notice by itself.
    graph.send_signal(signal.SIGSTOP)
    try:
        os.kill(driver, signal.SIGKILL)
        delay_ms = stop_after(bench, robot, monotonic_ns())
    finally:
        graph.send_signal(signal.SIGCONT)
    show(
        "stopped the robot: the driver is not running" in bench.log.read_text(),
        f"driver killed while walking: the watchdog's zero Move and StopMove came in {delay_ms:.0f} ms",
    )
    bench.until(lambda: graph.poll() is not None, "the graph to end")


def fields_of(call):
    """All but the id, which is fresh each time."""
    request = call["request"]
    return request | {"header": request["header"] | {"identity": request["header"]["identity"] | {"id": None}}}


def check_requests(calls, references):
    for model, theirs in references.items():
        wanted = {name_of(call): fields_of(call) for call in theirs}
        for call in calls:
            ours, own = fields_of(call), wanted.get(name_of(call))
            require(ours == own, f"our {name_of(call)} is {ours}, and the {model} client's is {own}")
        show(
            set(map(name_of, calls)) == wanted.keys(),
            f"that trial's {len(calls)} requests equal the {model} SportClient's in every field but the id",
        )


def check_all_calls(calls):
    headers, tally = [call["request"]["header"] for call in calls], Counter(call["call"] for call in calls)
    require(len({header["identity"]["id"] for header in headers}) == len(calls), "an id was used twice")
    for call, header in zip(calls, headers, strict=True):
        require(header["policy"]["noreply"] == (call["call"] == "Move"), f"noreply is wrong in {call}")
    counts = ", ".join(f"{number} {name}" for name, number in tally.items())
    show(
        tally.keys() == {"StandUp", "BalanceStand", "Move", "StopMove"},
        f"in all {counts} and {tally['Damp']} Damp; only Move is noreply",
    )


def check_record(out):
    episodes = list(map(read_episode, bags_in(out)))
    sources = [episode.setup.source for episode in episodes]
    require(sources == ["real", "real"], f"the recorded trials have the sources {sources}")
    first = episodes[0]
    joints, poses = sum(len(part.t_ns) for part in first.joints), len(first.base.t_ns) if first.base else 0
    show(
        joints and poses and not first.lost,
        f"both trials have the source real; the first holds {joints} joint states and {poses} poses, and lost none",
    )


def check(bench):
    robot, short = bench.start_peer("robot"), bench.start_peer("short")
    bench.order(robot, low=True)
    versions = ", ".join(map(" ".join, robot.told("versions")[0]["versions"].items()))
    print(f"{rclpy.get_rmw_implementation_identifier()} against {versions}", flush=True)
    references = {model: sdk_calls(bench, robot, model) for model in ("go2", "b2")}
    began_ns, graph = monotonic_ns(), bench.start_graph()
    bench.until(lambda: bench.desk.status or graph.poll() is not None, "the driver")
    require(graph.poll() is None, "the graph did not start")
    bench.until_status(lambda status: status.phase == "offered", "the recorder")
    check_low_state(bench, robot)
    check_sport_state(bench, short, 236)
    bench.order(short, sport=False)
    check_sport_state(bench, robot, 516)
    check_diagnostics(bench)
    require(not calls_since(robot, began_ns), "the driver sent a request before it was armed")
    check_refusals(bench, robot)
    check_requests(check_trial(bench, robot), references)
    check_kill(bench, robot, graph)
    check_all_calls(calls_since(robot, began_ns))
    check_record(bench.out)


def main():
    require_loopback_only()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, type=Path, help="the Python that has the SDK; see peers/unitree.mk")
    python = parser.parse_args().peer
    if not python.is_file():
        parser.error(f"{python} does not exist; `make interop` sets it up")
    # A terminal's settings may name a robot's interface, or switch off the multicast by which the SDK is found.
    for name in ("CYCLONEDDS_URI", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):
        os.environ.pop(name, None)
    os.environ.update(ROS_DOMAIN_ID=str(DOMAIN), ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"  # a network namespace does not confine shared memory
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        bench = Bench(stack, python, Path(folder))
        try:
            check(bench)
        except CheckError as error:
            sys.exit(f"{bench.log.read_text()}\nFAILED: {error}")


if __name__ == "__main__":
    main()
