"""The real-robot driver against the emulator: how soon it stops the dog, and what a long trial costs and loses."""

import argparse
import json
import os
import signal
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from std_msgs.msg import Empty
from unitree_go.msg import LowState, WirelessController

from dogbench.bags.definitions import definitions
from dogbench.bags.layout import Layout
from dogbench.bags.packer import serialise
from dogbench.bags.reading import read_episode
from dogbench.bags.vendors import LOW_STATE
from dogbench.rig.gate import COMMAND_TIMEOUT_S
from dogbench.ros import qos
from dogbench.ros.tap import Tap
from dogbench.task import shipped
from dogbench.task.controls import Safety
from trial_day import Day

TURNING = (0.0, 0.0, 0.3)


def _stop_s(day, cause):
    """``cause`` returns when its condition comes to hold."""
    day.begin(TURNING if hasattr(day, "commands") else None)
    day.wait(0.2 + np.random.default_rng().uniform(0, 0.05))
    since_s = time.monotonic()
    held_s = cause(day)
    return day.stopped_at(since_s) - held_s


def _now(act):
    def cause(day):
        at_s = time.monotonic()
        act(day)
        return at_s

    return cause


def _stale_command(day):
    day.twist = None
    return day.sent_s + COMMAND_TIMEOUT_S


def _lost_heartbeat(day):
    day.wait(0.06)
    day.attends = False
    day.wait(0.05)
    return day.heard["operator/heartbeat"][-1][0] + Safety().heartbeat_timeout_s


def _reported(fault, topic, shows):
    """From when the robot's own message arrives here."""

    def cause(day):
        since_s = time.monotonic()
        day.inject(fault)
        return day.until(lambda: next((t for t, m in day.heard[topic] if t > since_s and shows(m)), None), fault)

    return cause


def _silence(day):
    day.inject("silence")
    day.wait(0.2)
    return day.heard["/lowstate"][-1][0] + Safety().state_timeout_s


def latencies(folder, repeats):
    soc = Layout(definitions(LOW_STATE, ""), LOW_STATE, serialise(LOW_STATE, {})).numbers["bms_state.soc"][0]
    causes = {
        "stop service": _now(lambda day: day.desk.stop()),
        "NaN": _now(lambda day: day.send_twist(float("nan"), 0, 0)),
        "remote touched": _reported("remote", "/wirelesscontroller", lambda message: message.ly),
        "low battery": _reported("battery", "/lowstate", lambda data: data[soc] < 20),
        "stale command": _stale_command,
        "silent robot": _silence,
        "lost heartbeat": _lost_heartbeat,
    }
    found = {name: [] for name in causes}
    day = Day.rehearsing(Path(tempfile.mkdtemp(dir=folder)), "--episodes", 1000)
    try:
        day.watch(WirelessController, "/wirelesscontroller", qos.FROM_ROBOT)
        day.watch(Empty, "operator/heartbeat", qos.FROM_ROBOT)
        day.taps["/lowstate"] = Tap(day.node, LowState, "/lowstate", qos.FROM_ROBOT, raw=True)
        for name in [*causes] * repeats:
            found[name].append(_stop_s(day, causes[name]))
            day.twist, day.attends = None, True
            day.inject("none")
            day.close_trial()
            day.heard.clear()
    finally:
        day.end()
    for name, number in [("killed driver", signal.SIGKILL), ("SIGTERM", signal.SIGTERM)] * repeats:
        day = Day.rehearsing(Path(tempfile.mkdtemp(dir=folder)), agent="stop_test")
        try:
            day.shows("an offer", phase="offered")
            pid = day.pid("dog_driver")
            found.setdefault(name, []).append(_stop_s(day, _now(lambda _, p=pid, n=number: os.kill(p, n))))
        finally:
            day.end()
    for name, times in found.items():
        print(f"{name:16} median {1e3 * statistics.median(times):4.0f} ms, worst {1e3 * max(times):4.0f} ms")
    return max(map(max, found.values())) < 0.1


def _usage(pid):
    """CPU seconds of all its threads, and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGESIZE"
    ) / 1e6


def soak(folder, duration_s):
    scene = yaml.safe_load(shipped.locate("scenes", "lab").read_bytes())
    scene["success_conditions"]["max_time_seconds"] = duration_s
    (folder / "long.yaml").write_text(yaml.safe_dump(scene))
    day = Day.rehearsing(folder, "--scene", "long.yaml", agent=f"{Path(__file__).with_name('waving.py')}:Waving")
    try:
        day.begin()
        pids = {node: day.pid(node) for node in ("dog_driver", "watchdog", "ros_benchmark_diagnostic", "evaluator")}
        for tap in ("/api/sport/request", "/joint_ctrl_single"):
            day.taps.pop(tap).close()
        day.wait(0.1 * duration_s)
        before, began_s = {node: _usage(pid) for node, pid in pids.items()}, time.monotonic()
        day.wait(0.89 * duration_s - 1)
        shares = {}
        for node, pid in pids.items():
            (was_s, was_mb), (now_s, now_mb) = before[node], _usage(pid)
            shares[node] = (now_s - was_s) / (time.monotonic() - began_s)
            print(f"{node:26} {shares[node]:5.1%} of a core, {was_mb:.1f} to {now_mb:.1f} MB")
        result = day.close_trial()
        status = day.exit_status()
    finally:
        day.end()
    legs = next(group for group in read_episode(folder / "o" / "episode_0000").joints if len(group.names) == 12)
    steps_ms = np.diff(legs.t_ns) / 1e6
    lost = int(np.sum(np.round(steps_ms / 2).clip(1) - 1)) if steps_ms.max() > 3.5 else 0
    print(f"{len(legs):,} LowStates recorded, {lost} lost, longest step {steps_ms.max():.1f} ms")
    print(json.dumps({key: result[key] for key in ("outcome", "reason", "notes")}))
    return (status, result["outcome"], lost) == (0, "timeout", 0) and shares["dog_driver"] < 0.15


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["stops", "soak"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        is_soak = options.what == "soak"
        met = soak(Path(scratch), options.seconds) if is_soak else latencies(Path(scratch), options.repeats)
    raise SystemExit(0 if met else "the target was missed")
