"""The reference agent in `lab`, simulated and through driver and emulator; and what a bursty link does to a score."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import offline_rig
from dogbench.ros import qos
from dogbench.ros.graph import on_this_host
from dogbench.ros.middleware import accept_any_length
from dogbench.ros.node import class_of
from programs import start
from trial_day import Day


def dogbench(*words):
    command = [sys.executable, "-m", "dogbench", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def deliveries(folder, episodes, seed):
    same = ["--scene", "lab", "--robot", "go2_piper", "--episodes", episodes, "--seed", seed]
    simulated = dogbench("run", *same, "--out", folder / "sim")
    emulated = dogbench("graph", "real", "--emulate", *same, "--out", folder / "emulated")
    for run in (simulated, emulated):
        summary = run["summary"]
        print(
            f"{run['source']}: {summary['delivered']} of {summary['episodes']} delivered, score {summary['score']:.3f}"
        )
    for episode in emulated["episodes"]:
        if episode["outcome"] != "delivered":
            print(f"  seed {episode['seed']}: {episode['outcome']}: {episode['reason']}")
    scores = {episode["seed"]: episode["score"] for episode in simulated["episodes"]}
    gaps = [abs(e["score"] - scores[e["seed"]]) for e in emulated["episodes"] if e["score"] is not None]
    is_equal = dogbench("score", folder / "emulated") == emulated
    print(f"a seed's two scores differ by {statistics.median(gaps):.4f} (median); re-scored equals live: {is_equal}")
    return is_equal and all(r["summary"]["delivered"] >= 0.9 * r["summary"]["episodes"] for r in (simulated, emulated))


def unaided(folder, episodes, seed):
    """With no motion capture, so the stand-in referee judges."""
    same = ["--agent", "seeing", "--episodes", episodes, "--seed", seed]
    summary = dogbench("graph", "real", "--emulate", *same, "--out", folder / "seeing")["summary"]
    print(f"seeing, emulated: {summary['outcomes']}, score {summary['score']:.3f}")
    return summary["delivered"] > 0


def observed(folder, seed, sent, types, ruling, arrival):
    """One recorded delivery, sent over DDS to an observing driver as that link would deliver it."""
    options = ["--observe", "--profile", "rehearsal", "--scene", "lab", "--seed", seed]
    day = Day(start("graph", "real", *options, folder=folder), folder)
    try:
        publishers = {t: day.node.create_publisher(class_of(kind), t, qos.FROM_ROBOT) for t, kind in types.items()}
        day.until(lambda: day.status and all(p.get_subscription_count() for p in publishers.values()), "the driver")
        day.shows("an offer", phase="offered")
        queue, began_ns = deque(sorted(sent, key=lambda message: message[1])), time.monotonic_ns()
        is_started = False
        while queue:
            day.attend()
            now_ns = time.monotonic_ns() - began_ns
            while queue and arrival(queue[0][1]) <= now_ns:
                topic, _, data = queue.popleft()
                publishers[topic].publish(data)
            if not is_started and now_ns > offline_rig.START_NS - 3 * 10**8:
                is_started = day.desk.go() or True
        return day.close_trial(ruling)
    finally:
        day.end()


def bursts(folder, seeds):
    # A real rig's graph refuses the simulations' domains, so this takes another, on this host only.
    os.environ.update(on_this_host(), ROS_DOMAIN_ID="79")
    accept_any_length()
    changes = []
    for seed in seeds:
        recorded = offline_rig.delivery(offline_rig.setup_of(seed))
        smooth, stalled = (observed(folder, seed, *recorded, link) for link in (int, offline_rig.bursty))
        assert smooth["outcome"] == stalled["outcome"] == "delivered", (smooth["reason"], stalled["reason"])
        changes.append(abs(stalled["score"] - smooth["score"]))
    print(f"a 100 ms stall each second moved {len(changes)} scores by at most {max(changes):.5f}")
    return max(changes) < 0.005


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=7000)
    parser.add_argument("--bursts", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        met = [
            deliveries(Path(scratch), options.episodes, options.seed),
            unaided(Path(scratch), options.episodes // 2, options.seed),
            bursts(Path(scratch), range(options.seed, options.seed + options.bursts)),
        ]
    raise SystemExit(0 if all(met) else "a target was missed")
