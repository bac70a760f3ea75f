"""A real dog is stopped whichever process dies."""

import os
import signal
import time

import pytest

from dogbench.rig.sport import Call
from programs import processes_in, saved, wait_for
from trial_day import Day


def kill(node, number=signal.SIGKILL):
    return lambda day: day.signal(node, number)


DEATHS = {
    "killed agent": (kill("agent"), 3, "agent_error"),
    "killed driver": (kill("dog_driver"), 3, "harness_error"),
    "killed watchdog": (kill("watchdog"), 3, "harness_error"),
    "SIGTERM to the driver": (kill("dog_driver", signal.SIGTERM), 3, "harness_error"),
    "Ctrl-C": (lambda day: os.killpg(day.process.pid, signal.SIGINT), 130, "harness_error"),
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
