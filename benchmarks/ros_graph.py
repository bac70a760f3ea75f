"""Speed of the lockstep ROS graph on two cores, start-up included, and whether it lost a message."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import yaml

from dogbench.bags.reading import read_episode
from dogbench.runs.folder import bags_in


def main():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    simulated_s = sent = recorded = 0
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "dogbench", "graph", "sim", "--episodes=10", "--seed=500000", "--out", folder]
        began = perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        wall_s = perf_counter() - began
        for bag in bags_in(Path(folder)):
            start, stop = read_episode(bag).events
            simulated_s += (stop.t_ns - start.t_ns) / 1e9
            sent += sum(stop.counts.values()) + 2
            recorded += yaml.safe_load((bag / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"][
                "message_count"
            ]
    print(f"lockstep ROS graph: {simulated_s / wall_s:.1f} times real time, {sent - recorded} of {sent} messages lost")


if __name__ == "__main__":
    main()
