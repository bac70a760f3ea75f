"""Taking a survey's points, and the command with a tape measure, which needs no ROS."""

import json
import math
import signal
import subprocess
import sys

import numpy as np
import pytest

from dogbench.bags.packer import header, serialise
from dogbench.errors import InputError
from dogbench.rig.sampler import Sampler
from dogbench.rig.setups import rig_setups
from dogbench.rig.survey.points import check_moved, reading_of
from dogbench.task.profile import Profile, load_profile
from dogbench.task.task import load_task

POSE = "geometry_msgs/msg/PoseStamped"
TAPE = ["1.4 0.7 0.7", "1.0 0.5 0.6", "2.5 0", "3.3, -0.6", "-0.2 -2.5", "4 0.5", "1.9 -0.5", "1.9 -1.5"]


def watched(x_at, yaw_at=lambda _: 0.0):
    """One second of a bottle, at 50 Hz."""
    profile = Profile(name="raw", robot="go2_piper", topics={"base": "odom", "bottle": "bottle"})
    sampler = Sampler(rig_setups(profile, "lab", "", "real").unvaried)
    sampler.begin(10**9)
    for tick in range(1, 51):
        now_ns, half, sign = 10**9 + tick * 20_000_000, yaw_at(tick / 50) / 2, (-1) ** tick
        turn = {"z": sign * math.sin(half), "w": sign * math.cos(half)}
        pose = {"position": {"x": x_at(tick / 50)}, "orientation": turn}
        sampler.feed("/bottle", POSE, [serialise(POSE, {"header": header(now_ns, "cam"), "pose": pose})], now_ns)
        sampler.polled(now_ns)
    return reading_of(sampler, "bottle")


def test_poses_are_averaged_whichever_sign_their_quaternions_have():
    random = np.random.default_rng(0)
    reading = watched(lambda _: random.normal(1, 0.002), lambda _: 1.0)
    assert reading.position_m == pytest.approx((1, 0, 0), abs=0.0006) and reading.frame == "cam"
    assert reading.noise_m == pytest.approx(0.002, rel=0.3)
    assert reading.quat_xyzw == pytest.approx((0, 0, math.sin(0.5), math.cos(0.5)))
    with pytest.raises(InputError, match="not moved"):
        check_moved(reading, {"before": watched(lambda _: 1.0, lambda _: 1.0)})


@pytest.mark.parametrize(
    ("motion", "words"),
    [
        ([lambda t: 0.02 * t], "moving"),
        ([lambda t: 0.03 * math.sin(8 * math.pi * t)], "moving"),
        ([lambda _: 0.0, lambda t: t], "moving"),
        ([lambda _: math.nan], "lost"),
        ([lambda t: math.nan if t > 0.3 else 0.0], "lost"),
    ],
)
def test_moving_or_lost_body_is_refused(motion, words):
    with pytest.raises(InputError, match=words):
        watched(*motion)


def command(profile="go2_piper", scene="lab", out="room"):
    return [sys.executable, "-m", "dogbench", "survey", "--profile", profile, "--scene", scene, "--out", out]


def survey(folder, lines, **options):
    typed = "".join(f"{line}\n" for line in lines)
    return subprocess.run(command(**options), cwd=folder, input=typed, capture_output=True, text=True, timeout=90)


def test_tape_figures_give_a_scene_that_can_be_done(tmp_path):
    done = survey(tmp_path, ["140 70 70", "1,4 0,7", "nan 1 1", "back", *TAPE])
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("refused:") == 4 and "must be in metres" in done.stdout
    scene = load_task(tmp_path / "room" / "scene.yaml", "go2_piper").scene
    source, destination = scene.objects["water_source"], scene.objects["delivery_destination"]
    assert (source.position, source.dimensions) == ((0.8, 2.7, 0), (1.4, 0.7, 0.7))
    # The source's front left corner is at (0.1, 2.35).
    assert destination.position == pytest.approx((0.1 + 2.9 + 0.15, 2.35 - 0.3 + 0.2, 0))
    assert destination.yaw == pytest.approx(-math.atan2(0.6, 0.8), abs=1e-5)
    assert scene.bottles[0].position == pytest.approx((0.8, 2.43, 0.8))
    assert scene.robot_start_pose.position == pytest.approx((2.0, 0.85, 0))
    assert scene.bounds.x == pytest.approx((-0.1, 4.1)) and scene.variation.bottle_along_edge_m == 0.3
    assert load_profile(tmp_path / "room" / "profile.yaml").arm == load_profile("go2_piper").arm

    before = {path: path.read_bytes() for path in (tmp_path / "room").iterdir()}
    again = survey(tmp_path, TAPE)
    assert again.returncode == 2 and "never overwrites" in again.stderr
    assert before == {path: path.read_bytes() for path in (tmp_path / "room").iterdir()}


def test_points_outlast_an_interruption_and_a_misfit(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(), cwd=tmp_path, text=True, **pipes) as process:
        print(TAPE[0], "1.5 0.5 0.6", sep="\n", file=process.stdin, flush=True)
        next(line for line in process.stdout if line.startswith("[3/"))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and "same command" in process.stderr.read()
    misfit = survey(tmp_path, TAPE[2:])
    assert misfit.returncode == 2 and "its length is 1.5 m" in misfit.stdout and "`redo 2 3 4`" in misfit.stdout
    assert len(json.loads((tmp_path / "room" / "points.json").read_text())["figures"]) == len(TAPE)
    mended = survey(tmp_path, ["redo 99", "redo 2", "1.01 0.5 0.6", "back", TAPE[1], "redo 8", "1.9 -1.4", ""])
    assert mended.returncode == 0 and "start: (2.000, 0.950)" in mended.stdout


def test_room_in_which_the_task_cannot_be_done_is_kept(tmp_path):
    done = survey(tmp_path, ["1.4 0.7 1.6", *TAPE[1:]])
    assert done.returncode == 1 and "out of reach" in done.stderr
    assert {"scene.yaml", "profile.yaml"} < {path.name for path in (tmp_path / "room").iterdir()}


def test_users_own_profile_is_carried_over(tmp_path):
    own = "name: 狗\nbased_on: go2_piper\narm: none\nsafety: {max_tilt_deg: 20}\nmarkers: {imu: {yaw: 1}}\n"
    (tmp_path / "mine.yaml").write_text(own)
    assert survey(tmp_path, TAPE, profile="mine.yaml").returncode == 0
    assert load_profile(tmp_path / "room" / "profile.yaml") == load_profile(tmp_path / "mine.yaml")


@pytest.mark.parametrize(("content", "words"), [("{", "points.json"), ('{"survey": "another"}', "points of another")])
def test_foreign_points_are_left_alone(tmp_path, content, words):
    (tmp_path / "points.json").write_text(content)
    done = survey(tmp_path, TAPE, out=".")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1) and words in done.stderr
    assert (tmp_path / "points.json").read_text() == content
