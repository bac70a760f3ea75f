"""Reading and scoring a foreign bag on one core, beside peers that only read it."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from large_bags import write

SECONDS, MESSAGES, REPEATS = 300, 330_000, 3
READ_AND_SCORE = """
import sys, time, pathlib
from dogbench.bags.reading import read_episode
from dogbench.scoring.score import score
began = time.perf_counter()
episode = read_episode(pathlib.Path(sys.argv[1]))
result = score(episode)
assert result.measures.energy_j and result.measures.mean_jerk_m_s3
print(time.perf_counter() - began, len(episode.base) + len(episode.imu) + len(episode.joints[0]))
"""


def timed(*command):
    """A new process's output, wall seconds and peak memory in MB."""
    began = perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return output, perf_counter() - began, usage.ru_maxrss / 1024


def best(*command, messages=MESSAGES):
    """The least seconds inside a program that reports them, the least for its whole process, and its memory."""
    runs = [timed(*command) for _ in range(REPEATS)]
    assert all(int(output.split()[1]) == messages for output, _, _ in runs)
    return min(float(output.split()[0]) for output, _, _ in runs), min(run[1] for run in runs), runs[0][2]


def command(bag):
    runs = [timed(sys.executable, "-m", "dogbench", "score", bag) for _ in range(REPEATS)]
    return min(run[1] for run in runs), runs[0][2]


def compare(folder, storage, baglab_python):
    bag, peer = write(folder / storage, SECONDS, storage), Path(__file__).parent / "peers" / "read_bag.py"
    ours_s, _, ours_mb = best(sys.executable, "-c", READ_AND_SCORE, bag)
    rosbags_s, script_s, _ = best(sys.executable, peer, "rosbags", bag)
    command_s, _ = command(bag)
    print(f"{storage}: read and scored in {ours_s:.3f} s, {rosbags_s / ours_s:.1f} times as fast as rosbags reads")
    if storage == "mcap":
        print(f"  {best(baglab_python, peer, 'baglab', bag)[0] / ours_s:.1f} times as fast as baglab reads")
    print(f"  the whole command in {command_s:.2f} s, {script_s / command_s:.1f} times as fast as the rosbags script")
    shutil.rmtree(bag)

    long_s, _, long_mb = best(
        sys.executable, "-c", READ_AND_SCORE, write(bag, 10 * SECONDS, storage), messages=10 * MESSAGES
    )
    print(f"  ten times as long: {long_s / ours_s:.1f} times the time, {long_mb / ours_mb:.1f} times the memory")
    shutil.rmtree(bag)
    images_s, images_mb = command(write(bag, SECONDS, storage, image_bytes=2 * 10**9))
    size_gb = sum(file.stat().st_size for file in bag.iterdir()) / 1e9
    print(f"  {size_gb:.1f} GB, mostly images: the whole command in {images_s:.2f} s and {images_mb:.0f} MB")
    shutil.rmtree(bag)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baglab", required=True, help="the Python of baglab's environment")
    baglab_python = parser.parse_args().baglab
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder:
        for storage in ("mcap", "sqlite3"):
            compare(Path(folder), storage, baglab_python)


if __name__ == "__main__":
    main()
