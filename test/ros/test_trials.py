"""Whole trials on the emulator: unattended, at the referee's console, interrupted and resumed."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys

import pytest

from dogbench.bags.reading import read_episode
from dogbench.rig.sport import Call
from programs import UNRULY, as_json, dogbench, finish, processes_in, saved, start, wait_for
from trial_day import Day


def test_reference_agent_delivers_through_the_driver(start_graph, tmp_path):
    done = finish(start_graph("real", emulate=True, seed=11, out="排练 1"))
    assert done.returncode == 0, done.stderr
    assert "the same live and from the bag" in done.stdout + done.stderr
    result = saved(tmp_path / "排练 1")
    (real,), (sim,) = (
        result["episodes"],
        as_json("run", "--scene=lab", "--robot=go2_piper", "--seed=11", folder=tmp_path)["episodes"],
    )
    assert (result["source"], real["outcome"], real["notes"]) == ("emulated", "delivered", [])
    assert real["measures"]["ideal_path_m"] == pytest.approx(sim["measures"]["ideal_path_m"], abs=0.1)
    assert real["score"] == pytest.approx(sim["score"], abs=0.03)
    assert as_json("score", "排练 1", folder=tmp_path) == result
    wait_for(lambda: not processes_in(tmp_path), "every process end")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"domain_id": 85, "scene": "lab"}, "kept for simulations"),
        ({"emulate": True, "domain_id": 7}, "must be from 80 to 101"),
        ({"emulate": True, "agent": f"{UNRULY}:Crouches"}, "joint level, which is refused on hardware"),
        ({"emulate": True, "scene": "basic"}, "too wide for the gripper"),
        ({"emulate": True, "profile": "champ", "robot": "go2_piper"}, "the emulator is a Go2"),
    ],
)
def test_unsafe_or_bad_request_gets_one_line_and_starts_nothing(start_graph, tmp_path, arguments, words):
    done = finish(start_graph("real", **arguments))
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert not (tmp_path / "bags").exists()


def test_interleaved_series_resumes_and_loses_nothing(tmp_path):
    agents = [f"{UNRULY}:Brief", f"{UNRULY}:GivesUp"]
    command = ["graph", "real", "--emulate", "--agent", ",".join(agents), "--episodes", 2, "--out", "o", "--json"]
    first = start(*command, folder=tmp_path)
    wait_for(lambda: len(list(tmp_path.glob("o/*/episode_*"))) == 2, "a second trial")
    assert "being recorded by another launch" in dogbench(*command, folder=tmp_path).stderr
    os.killpg(first.pid, signal.SIGINT)
    assert (
        finish(first).returncode,
        "seeds 0 to 1, not 5" in dogbench(*command, "--seed=5", folder=tmp_path).stderr,
    ) == (130, True)

    done = dogbench(*command, folder=tmp_path)
    assert done.returncode == 0, done.stderr
    runs = json.loads(done.stdout)["runs"]
    assert [run["agent"] for run in runs] == agents
    assert [[e["seed"] for e in run["episodes"] if e["outcome"] == "stopped"] for run in runs] == [[0, 1], [0, 1]]
    assert sum(run["summary"]["episodes"] for run in runs) == len(list(tmp_path.glob("o/*/episode_*")))


class Terminal:
    def __init__(self, day):
        self.day, (self.fd, theirs), self.screen = day, pty.openpty(), ""
        environment = os.environ | day.environment | {"TERM": "xterm", "COLUMNS": "200", "LINES": "30"}
        command, ends = (
            [sys.executable, "-m", "dogbench", "referee"],
            dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        self.process = subprocess.Popen(command, env=environment, cwd=day.folder, **ends)

    def _shows(self, words):
        while select.select([self.fd], [], [], 0)[0]:
            self.screen += os.read(self.fd, 65536).decode(errors="replace")
        return words in re.sub(r"\x1b\[[0-9;?]*\w", "", self.screen.rpartition("\x1b[H")[2])

    def press(self, keys, then):
        os.write(self.fd, keys.encode())
        self.day.until(lambda: self._shows(then), f"{then!r} on the console")


def test_one_operator_runs_marks_and_corrects_trials_from_the_keyboard(tmp_path):
    day = Day.rehearsing(tmp_path, "--episodes", 2, "--profile", "go2_piper", agent="stop_test")
    day.attends, terminal = False, Terminal(day)
    try:
        terminal.press("", "water_bottle: on water_source")
        day.until(lambda: not terminal._shows("Cannot arm"), "no obstacle to arming")
        script = [
            ("a", "Arm?"),
            ("y", "GRIPPER WILL CLOSE"),
            ("c", " ARMED"),
            ("\n", "not stowed"),
            ("h", "Stow?"),
            ("y", "stowing"),
        ]
        for keys, then in script:
            terminal.press(keys, then)
        day.until(lambda: not terminal._shows("Cannot start"), "no obstacle to starting")
        script = [
            ("\n", "running"),
            ("g", "s  grasped"),
            ("f", "s  fell"),
            ("u", "took back fell"),
            ("c", "s  collision"),
        ]
        script += [
            (" ", "What became of water_bottle?"),
            ("x", "collisions? 1 marked"),
            ("1", "impulse"),
            ("7.5\n", "falls? 0 marked"),
        ]
        script += [("0", "dropped, 1 collisions, 0 falls?"), ("y", "seed 0: dropped"), ("", "trial 2 of 2")]
        script += [
            ("k", "What became"),
            ("v", "Why"),
            ("the net fell in\n", "void (the net fell in)"),
            ("y", "trial 1 of 2, attempt 2"),
        ]
        for keys, then in script:
            terminal.press(keys, then)
        assert Call.StopMove in day.calls()
        os.write(terminal.fd, b"q")
        assert day.until(lambda: terminal._shows("") and terminal.process.poll() is not None, "the console end")
        assert terminal.process.returncode == 0
    finally:
        terminal.process.kill()
        day.end()
    (episode,) = saved(tmp_path / "o")["episodes"]
    assert (episode["outcome"], episode["measures"]["collision_impulse_n_s"]) == ("harness_error", 7.5)
    assert all(words in episode["reason"] for words in ("the net fell in", "dropped"))
    assert as_json("score", "o", folder=tmp_path) == saved(tmp_path / "o")


def test_console_without_a_terminal_is_refused(tmp_path, monkeypatch):
    from dogbench.ros.graph import isolating_environment

    for name, value in isolating_environment(None).items():
        monkeypatch.setenv(name, value)
    done = dogbench("referee", folder=tmp_path)
    assert (done.returncode, "needs a terminal" in done.stderr) == (2, True)


def test_agent_whose_input_is_missing_cannot_be_armed(tmp_path):
    day = Day.rehearsing(tmp_path, "--profile", "go2_piper", agent="reference")
    try:
        day.shows("one obstacle", phase="offered", obstacles=["no bottle state is bound: see topics.bottle"])
        assert day.ask(day.desk.arm, True) == (False, day.status.obstacles[0])
        assert not day.calls()
    finally:
        day.end()


def test_observer_scores_and_has_no_way_to_command(tmp_path):
    day = Day.rehearsing(tmp_path, "--observe", agent="our_policy")
    try:
        day.shows("an offer", gate="observing", phase="offered", obstacles=[])
        assert not day.ask(day.desk.arm, True)[0]
        day.go()
        assert [day.node.count_publishers(t) for t in ("/api/sport/request", "/joint_ctrl_single", "/enable_flag")] == [
            0
        ] * 3
        assert "STOP THE ROBOT YOURSELF" in day.ask(day.desk.stop)[1]
        result = day.close_trial()
        assert (result["agent"], result["outcome"], day.exit_status()) == ("our_policy", "stopped", 0)
    finally:
        day.end()


@pytest.mark.parametrize(
    ("is_stale", "outcome", "words"), [(True, "agent_error", "no command"), (False, "harness_error", "nobody ruled")]
)
def test_ctrl_c_neither_excuses_an_agent_nor_stands_for_a_ruling(tmp_path, is_stale, outcome, words):
    day = Day.rehearsing(tmp_path)
    try:
        day.begin((0, 0, 0.3))
        day.twist = None if is_stale else day.desk.stop() or day.twist
        day.shows("the end", phase="settling" if is_stale else "ruling")
        day.wait(0.1)
    finally:
        day.end()
    (episode,) = saved(tmp_path / "o")["episodes"]
    assert (episode["outcome"], words in episode["reason"]) == (outcome, True)
    assert as_json("score", "o", folder=tmp_path) == saved(tmp_path / "o")


def test_seeing_agent_delivers_with_no_motion_capture(tmp_path):
    done = dogbench("graph", "real", "--emulate", "--agent", "seeing", "--seed", 12, "--out", "o", folder=tmp_path)
    assert done.returncode == 0, done.stderr
    episode = saved(tmp_path / "o")["episodes"][-1]
    assert (episode["track"], episode["outcome"], "referee" in episode["reason"]) == ("onboard", "delivered", True)
    assert not read_episode(tmp_path / "o" / episode["bag"]).bottles
