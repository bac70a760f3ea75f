"""A real dog is stopped whichever process dies."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from dogbench.rig.sport import Call
from programs import ROOT, finish, processes_in, saved, spawn, wait_for
from trial_day import Day


def kill(node, number=signal.SIGKILL):
    return lambda day: day.signal(node, number)


DEATHS = {
    "killed agent": (kill("agent"), 3, "agent_error"),
    "killed driver": (kill("dog_driver"), 3, "harness_error"),
    "killed watchdog": (kill("watchdog"), 3, "harness_error"),
    "SIGTERM to the driver": (kill("dog_driver", signal.SIGTERM), 3, "harness_error"),
    "Ctrl-C": (lambda day: os.killpg(day.process.pid, signal.SIGINT), 130, "harness_error"),
    "Ctrl-Z": (kill("dog_driver", signal.SIGTSTP), 3, "harness_error"),
    "killed launcher": (lambda day: day.process.kill(), -9, None),
}


@pytest.mark.parametrize("name", DEATHS)
def test_death_of_a_process_stops_the_dog_and_keeps_the_bag(tmp_path, name):
    cause, status, outcome = DEATHS[name]
    day = Day.rehearsing(tmp_path, agent="stop_test")
    try:
        day.begin()
        day.wait(1.0)
        since_s = time.monotonic()
        cause(day)
        day.assert_stopped_for_good(since_s)
        assert day.exit_status() == status
    finally:
        day.end()
    wait_for(lambda: not processes_in(tmp_path), "every process end")
    assert set(day.calls()) <= set(Call)
    assert "Traceback" not in "".join(day.log)
    if outcome:
        assert [episode["outcome"] for episode in saved(tmp_path / "o")["episodes"]] == [outcome]


def test_cut_link_to_the_operator_stops_the_dog(tmp_path, monkeypatch):
    if not shutil.which("ip") or subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("needs iproute2, and leave to make network namespaces")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT / 'test'}:{os.environ.get('PYTHONPATH', '')}")
    done = finish(spawn(["unshare", "-rn", sys.executable, ROOT / "test" / "fixtures" / "cut_link.py"], tmp_path))
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["outcome"], "heartbeat was lost" in seen["reason"]) == ("harness_error", True)
    assert (seen["before"] > 0.1, abs(seen["after"]) < 0.02) == (True, True)
