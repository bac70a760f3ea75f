import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from programs import (
    UNRULY,
    as_json,
    dogbench,
    finish,
    processes_in,
    saved,
    scene_file,
    short_scene,
    spawn,
    start,
    wait_for,
)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    printed = as_json("run", "--episodes", 3, "--seed", 41, "--workers", 1, "--out", "水 run", folder=folder)
    return folder / "水 run", printed


def test_run_prints_what_it_saves(three):
    out, printed = three
    assert printed == saved(out)
    assert [(e["seed"], e["bag"], e["outcome"]) for e in printed["episodes"]] == [
        (41 + n, f"episode_000{n}", "delivered") for n in range(3)
    ]
    assert (printed["format"], printed["agent"], printed["source"]) == (1, "reference", "sim")
    assert printed["summary"]["success_interval"] == pytest.approx([0.4385, 1.0], abs=1e-4)


def test_live_and_bag_and_second_scoring_are_equal_to_the_last_digit(three, tmp_path):
    out, live = three
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert as_json("score", out, folder=tmp_path) == as_json("score", out, folder=tmp_path) == live
    assert as_json("score", out / "episode_0001", folder=tmp_path)["episodes"] == live["episodes"][1:2]
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_seed_gives_the_same_episode_whatever_the_workers(three, tmp_path):
    out, alone = three
    assert as_json("run", "--episodes", 3, "--seed", 41, "--workers", 3, "--out", "o", folder=tmp_path) == alone
    last = "episode_0002/episode_0002_0.mcap"
    assert (tmp_path / "o" / last).read_bytes() == (out / last).read_bytes()


def test_agent_in_its_own_process_does_as_it_does_in_ours(three, tmp_path):
    own = as_json("run", "--agent", "dogbench.agents.reference:Reference", "--seed", 41, folder=tmp_path)
    assert own["episodes"][0] | {"agent": "reference"} == three[1]["episodes"][0]


def test_idle_scores_exactly_zero_in_a_new_folder_under_bags(tmp_path):
    done = dogbench("run", "--agent", "idle", "--scene", short_scene(tmp_path, 4), folder=tmp_path)
    (out,) = (tmp_path / "bags").iterdir()
    (episode,) = saved(out)["episodes"]
    assert (done.returncode, episode["outcome"], episode["score"]) == (0, "timeout", 0.0)
    assert "1 attempted, 1 counted, 0 excluded" in done.stdout
    assert "never grasped" in done.stdout


def test_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "dogbench",
        "run",
        "--agent",
        "idle",
        "--scene",
        short_scene(tmp_path, 1),
        "--json",
    ]
    done = subprocess.run(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    assert "1/1" in os.read(ours, 2**16).decode()
    assert json.loads(done.stdout)["summary"]["episodes"] == 1


def test_existing_run_is_never_overwritten(three, tmp_path):
    out, printed = three
    done = dogbench("run", "--agent", "idle", "--out", out, folder=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), saved(out)) == (2, 1, printed)
    assert "exists already" in done.stderr


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        ("Raises", "ValueError: [bold]no idea (unruly.py:"),
        ("ReturnsNan", "NaN"),
        ("ReturnsNothing", "must return a dogbench.Action"),
        ("Hangs", "hung"),
        ("ReturnsAnArrayAsStop", "reading the action raised ValueError"),
        ("HangsWithAServer", "hung"),
        ("DiesWithAFork", "exit status 7"),
        ("Exits", "SystemExit"),
        ("Dies", "exit status 7"),
        ("Segfaults", "Segmentation fault"),
        ("FailsToReset", "reset() raised KeyError"),
    ],
)
def test_failing_agent_ends_its_episode_and_the_run_goes_on(tmp_path, agent, reason):
    options = ("--episodes", 3, "--workers", 1, "--agent-timeout", 2, "--out", "o")
    result = as_json("run", "--agent", f"{UNRULY}:{agent}", *options, folder=tmp_path)
    assert [episode["outcome"] for episode in result["episodes"]] == ["stopped", "agent_error", "stopped"]
    assert reason in result["episodes"][1]["reason"]
    assert (result["episodes"][1]["score"], result["summary"]["errors"], result["summary"]["counted"]) == (0, 1, 3)
    assert as_json("score", "o", folder=tmp_path) == result
    wait_for(lambda: not processes_in(tmp_path), "every process end")


def test_agent_module_is_found_in_the_working_folder(tmp_path):
    (tmp_path / "mine.py").write_text(UNRULY.read_text())
    assert as_json("run", "--agent", "mine:Crouches", folder=tmp_path)["episodes"][0]["outcome"] == "stopped"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interruption_keeps_the_finished_episodes(tmp_path, how):
    process = start("run", "--episodes", 500, "--workers", 2, "--out", "o", "--json", folder=tmp_path)
    wait_for((tmp_path / "o" / "episode_0003").exists, "a fourth episode")
    os.killpg(process.pid, how) if how == signal.SIGINT else process.send_signal(how)
    done = finish(process)
    result = saved(tmp_path / "o")
    assert (done.returncode, json.loads(done.stdout)) == (130, result)
    assert "Traceback" not in done.stderr
    assert 2 <= result["summary"]["delivered"] == result["summary"]["episodes"]
    assert as_json("score", "o", folder=tmp_path) == result
    wait_for(lambda: not processes_in(tmp_path), "every process end")


def test_killed_run_leaves_no_process(tmp_path):
    process = start(
        "run", "--agent", f"{UNRULY}:HangsWithAServer", "--episodes", 2, "--workers", 1, "--out", "o", folder=tmp_path
    )
    wait_for((tmp_path / "o" / "episode_0001").exists, "the second episode")
    process.kill()
    finish(process)
    wait_for(lambda: not processes_in(tmp_path), "every process end")
    outcomes = [episode["outcome"] for episode in as_json("score", "o", folder=tmp_path)["episodes"]]
    assert outcomes[0] == "stopped"


def test_lost_worker_is_a_harness_error_and_the_run_goes_on(tmp_path):
    scene = short_scene(tmp_path, 60)
    process = start(
        "run", "--agent", "idle", "--scene", scene, "--episodes", 2, "--workers", 1, "--out", "o", folder=tmp_path
    )
    bag = tmp_path / "o" / "episode_0000" / "episode_0000_0.mcap"
    wait_for(lambda: bag.exists() and bag.stat().st_size > 50_000, "some recording")
    os.kill(next(pid for pid, line in processes_in(tmp_path).items() if "spawn_main" in line), signal.SIGKILL)
    assert finish(process).returncode == 3
    result = saved(tmp_path / "o")
    assert [episode["outcome"] for episode in result["episodes"]] == ["harness_error", "timeout"]
    assert result["episodes"][0]["measures"]["duration_s"] > 0.5
    assert (result["summary"]["counted"], result["summary"]["excluded"]) == (1, 1)
    assert as_json("score", "o", folder=tmp_path) == result


def test_agent_that_loads_in_one_worker_only_is_refused_before_anything_is_written(tmp_path):
    (tmp_path / "greedy.py").write_text('open("the only GPU", "x")\n' + UNRULY.read_text())
    done = dogbench("run", "--agent", "greedy.py:Crouches", "--episodes", 4, "--workers", 2, folder=tmp_path)
    assert (done.returncode, "(greedy.py:1)" in done.stderr, "--workers 1" in done.stderr) == (2, True, True)
    assert not (tmp_path / "bags").exists()


def test_failing_disk_ends_the_run_with_a_message_and_no_half_episode(tmp_path):
    done = finish(spawn(["sh", "-c", 'ulimit -f 200; exec "$0" -m dogbench run --out o', sys.executable], tmp_path))
    assert (done.returncode, "File too large" in done.stderr, "Traceback" in done.stderr) == (3, True, False)
    assert [path.name for path in (tmp_path / "o").iterdir()] == ["result.json"]


def bottle(**changes):
    return lambda scene: scene["objects"]["water_bottle"].update(changes)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (bottle(raduis=0.05), ["objects.water_bottle.raduis", "'radius'"]),
        (bottle(height=-0.2), ["objects.water_bottle.height", "greater than 0"]),
        (bottle(radius=0.09), ["objects.water_bottle.radius", "too wide"]),
        (lambda s: s["robot_start_pose"].update(position=[0, 2, 0]), ["robot_start_pose.position", "inside"]),
        (lambda s: s["objects"]["water_source"].update(dimensions=[2.4, 2.4, 0.8]), ["water_bottle", "out of reach"]),
    ],
)
def test_bad_scene_gets_one_line_and_nothing_is_written(tmp_path, change, words):
    scene = scene_file(tmp_path, change)
    done = dogbench("run", "--scene", scene, folder=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert all(word in done.stderr for word in [str(scene), *words])
    assert list(tmp_path.iterdir()) == [scene]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--agent", "refrence"), "did you mean 'reference'"),
        (("--agent", "missing.py:Dog"), "cannot import"),
        (("--agent", f"{UNRULY}:Crouch"), "did you mean 'Crouches'"),
        (("--agent", "pathlib:Path"), "no reset method"),
        (("--agent", f"{UNRULY}:NeedsWeights"), "must need no arguments"),
        (("--robot", "go9"), "shipped robots (go2_piper, reference"),
        (("--episodes", "0"), "episodes: must be from 1"),
        (("--seed", "-1"), "seed: must be from 0"),
        (("--seed", "x"), "--seed"),
        (("--workers", "0"), "--workers"),
        (("--colour",), "--colour"),
        (("--out", "/proc/run"), "cannot be created"),
    ],
)
def test_bad_option_gets_one_line_and_nothing_is_written(tmp_path, options, words):
    done = dogbench("run", *options, folder=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert words in done.stderr
    assert not list(tmp_path.iterdir())
